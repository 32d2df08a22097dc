-- What Trailspan keeps in a source database. docs/postgresql.md describes it for administrators.
--
-- PostgreSQL fails an UPDATE or DELETE of a published table that has no usable replica identity.
-- So trailspan_tables lists tables one by one, each only once it has such an identity, and an
-- event trigger keeps that true through later DDL. The trigger runs too late for the rows of
-- CREATE TABLE AS, so trailspan_new_tables publishes the inserts of whole schemas as well.

CREATE SCHEMA IF NOT EXISTS trailspan;

-- One row. pg_dump may carry these tables to another database, where their OIDs and LSNs are void.
CREATE TABLE trailspan.installation (
  format int PRIMARY KEY,
  system bigint NOT NULL,
  database oid NOT NULL);

-- One row, which breaks ties between two sites. A server's clone has its identifier, but no slot.
CREATE TABLE trailspan.site (id uuid PRIMARY KEY);

-- Which tables to log. The owner is the slot that implied the row, or '' for ADD TRANDATA.
CREATE TABLE trailspan.trandata (
  pattern text,
  owner text,
  schema_regex text NOT NULL,
  table_regex text NOT NULL,
  wildcard boolean NOT NULL,
  whole_row boolean NOT NULL,
  site int,  -- its number, if the tables are two-way
  PRIMARY KEY (pattern, owner));

-- The identities that we replaced with FULL, to put them back.
CREATE TABLE trailspan.identities (relid oid PRIMARY KEY, kind "char" NOT NULL, index oid);

-- Each version of each table's definition, as JSON. The inserts reach extracts through the log, in
-- order with the rows; unlike a logical message, nobody else can write them.
CREATE TABLE trailspan.definitions (
  relid oid,
  since pg_lsn,
  definition text NOT NULL,
  PRIMARY KEY (relid, since));

-- These tell nothing that the system catalogs do not.
GRANT USAGE ON SCHEMA trailspan TO PUBLIC;
GRANT SELECT ON trailspan.site, trailspan.trandata, trailspan.definitions TO PUBLIC;

CREATE FUNCTION trailspan.has_hook() RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT count(*) = 4 FROM pg_event_trigger
  WHERE evtname IN ('trailspan_alter', 'trailspan_rewrite', 'trailspan_drop', 'trailspan_ddl')
    AND evtenabled = 'A'
$$;

CREATE FUNCTION trailspan.has_slot() RETURNS boolean LANGUAGE sql AS $$
  SELECT EXISTS (SELECT FROM pg_replication_slots
                 WHERE slot_name ~ '^trailspan_' AND database = current_database())
$$;

CREATE FUNCTION trailspan.is_listed(rel oid) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (SELECT FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid
                 WHERE prrelid = rel AND pubname = 'trailspan_tables')
$$;

CREATE FUNCTION trailspan.is_user_schema(schema name) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT schema !~ '^pg_|^trailspan_.*_fence$' AND schema NOT IN ('information_schema', 'trailspan')
$$;

CREATE FUNCTION trailspan.name_of(rel oid) RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT jsonb_build_array(nspname, relname)
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = rel
$$;

CREATE FUNCTION trailspan.root_of(rel oid) RETURNS oid LANGUAGE sql STABLE AS $$
  SELECT coalesce(pg_partition_root(rel), rel)
$$;

-- A partition matches by its own name or by its root's.
CREATE FUNCTION trailspan.matches(rel oid, schema_regex text, table_regex text) RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT EXISTS (
    SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE c.oid IN (rel, trailspan.root_of(rel)) AND trailspan.is_user_schema(nspname)
      AND nspname ~ schema_regex AND relname ~ table_regex)
$$;

-- Whether the table has a key that an identity of this kind can use. An index that backs no
-- constraint does not count: DROP INDEX CONCURRENTLY disables it long before any trigger runs.
CREATE FUNCTION trailspan.has_key(rel oid, kind "char") RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (
    SELECT FROM pg_index JOIN pg_constraint ON conindid = indexrelid AND conrelid = rel
    WHERE indrelid = rel AND indimmediate AND indisvalid AND contype IN ('p', 'u')
      AND CASE kind WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident ELSE false END)
$$;

CREATE FUNCTION trailspan.column_names(rel oid, numbers int2[]) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT coalesce(jsonb_agg(attname ORDER BY place), '[]')
  FROM unnest(numbers) WITH ORDINALITY AS wanted (number, place)
  JOIN pg_attribute ON attrelid = rel AND attnum = number
$$;

-- The settings fix how a partition's bounds are spelt, since a target compares them as text.
CREATE FUNCTION trailspan.describe(rel oid) RETURNS jsonb LANGUAGE sql STABLE
SET DateStyle = 'ISO, YMD' SET TimeZone = 'UTC' SET IntervalStyle = 'postgres'
SET extra_float_digits = 3 SET quote_all_identifiers = off AS $$
  SELECT jsonb_build_object(
    'format', 1,
    'id', rel::bigint, 'name', trailspan.name_of(rel),
    'root_id', root::bigint, 'root', trailspan.name_of(root),
    'partition', coalesce(pg_get_partition_constraintdef(rel), 'true'),
    'captured', trailspan.is_listed(rel), 'versioned', trailspan.is_versioned(rel),
    'columns', (
      SELECT coalesce(jsonb_agg(jsonb_build_object(
               'name', attname, 'number', attnum, 'type', atttypid::bigint, 'modifier', atttypmod,
               'nullable', NOT attnotnull, 'generated', attgenerated <> '') ORDER BY attnum), '[]')
      FROM pg_attribute WHERE attrelid = root AND attnum > 0 AND NOT attisdropped),
    'key', trailspan.column_names(root, (
      SELECT conkey FROM pg_constraint WHERE conrelid = root AND contype = 'p' AND NOT condeferrable)),
    'foreign_keys', (
      SELECT coalesce(jsonb_agg(jsonb_build_object(
               'columns', trailspan.column_names(root, conkey),
               'parent', trailspan.name_of(confrelid),
               'parent_columns', trailspan.column_names(confrelid, confkey),
               'on_update', confupdtype, 'on_delete', confdeltype) ORDER BY conname), '[]')
      FROM pg_constraint WHERE conrelid = root AND contype = 'f' AND conparentid = 0))
  FROM trailspan.root_of(rel) AS root
$$;

CREATE FUNCTION trailspan.last_definition(rel oid) RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT definition::jsonb - 'has_rows' - 'entered' FROM trailspan.definitions
  WHERE relid = rel ORDER BY since DESC LIMIT 1
$$;

-- entered: logging has just begun for the table. complete: even so, all of its rows were logged.
CREATE FUNCTION trailspan.record_definition(rel oid, entered boolean, complete boolean)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  old jsonb := trailspan.last_definition(rel);
  new jsonb;
  has_rows boolean;
BEGIN
  IF EXISTS (SELECT FROM pg_class WHERE oid = rel) THEN
    IF NOT trailspan.is_listed(rel) AND (old -> 'captured')::boolean IS NOT TRUE THEN RETURN; END IF;
    new := trailspan.describe(rel);
    IF new = old AND NOT entered THEN RETURN; END IF;
    -- A table that was logged before may since have lost rows that its copies still hold.
    has_rows := NOT complete AND (pg_relation_size(rel) > 0 OR entered AND old IS NOT NULL);
  ELSIF (old -> 'captured')::boolean THEN
    new := old || jsonb_build_object('captured', false, 'root_id', rel::bigint);
    has_rows := trailspan.name_of((old ->> 'root_id')::oid) IS NOT NULL;
  ELSE
    RETURN;
  END IF;
  INSERT INTO trailspan.definitions VALUES (
    rel, pg_current_wal_insert_lsn(),
    new || jsonb_build_object('has_rows', has_rows, 'entered', entered));
END
$$;

CREATE FUNCTION trailspan.restore_identity(rel regclass) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  saved trailspan.identities;
BEGIN
  DELETE FROM trailspan.identities WHERE relid = rel RETURNING * INTO saved;
  IF FOUND AND EXISTS (SELECT FROM pg_class WHERE oid = rel AND relreplident = 'f') THEN
    EXECUTE format('ALTER TABLE ONLY %s REPLICA IDENTITY %s', rel, coalesce(
      (SELECT format('USING INDEX %I', relname) FROM pg_class WHERE oid = saved.index),
      CASE saved.kind WHEN 'n' THEN 'NOTHING' ELSE 'DEFAULT' END));
  END IF;
END
$$;

-- A replicat's transaction begins with a write to its checkpoint, by which extracts know it.
CREATE FUNCTION trailspan.publish_checkpoints() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF EXISTS (SELECT FROM pg_class WHERE oid = to_regclass('trailspan.checkpoints')
             AND pg_has_role(relowner, 'USAGE') AND NOT trailspan.is_listed(oid)) THEN
    ALTER PUBLICATION trailspan_tables ADD TABLE trailspan.checkpoints;
  END IF;
END
$$;

-- Brings one table's identity and publication into line with trailspan.trandata, and says how it
-- is logged: 'key', 'whole row', 'impossible', or NULL if it is not meant to be.
-- cause: 'create' if this statement made the table, 'unlisted' if it took the table out of our
-- publication, so that putting it back loses nothing, or else 'other'.
CREATE FUNCTION trailspan.prepare_table(rel regclass, cause text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  busy text := current_setting('trailspan.busy', true);
  listed boolean := trailspan.is_listed(rel);
  class pg_class;
  whole_row boolean;
  site int;
  outcome text;
BEGIN
  SELECT * INTO class FROM pg_class WHERE oid = rel;
  IF rel = to_regclass('trailspan.checkpoints') THEN
    PERFORM trailspan.publish_checkpoints();
    RETURN NULL;
  END IF;
  IF class.relkind <> 'r' OR class.relnamespace = 'trailspan'::regnamespace THEN RETURN NULL; END IF;
  PERFORM set_config('trailspan.busy', 'on', true);  -- our own DDL is not for the event trigger

  SELECT bool_or(t.whole_row), max(t.site) INTO whole_row, site FROM trailspan.trandata t
  WHERE class.relpersistence = 'p' AND trailspan.matches(rel, schema_regex, table_regex);
  IF whole_row IS NULL THEN
    outcome := NULL;
  -- Without the event trigger nothing would notice a dropped key, and only FULL needs none.
  ELSIF NOT whole_row AND trailspan.has_hook() AND trailspan.has_key(rel, coalesce(
      (SELECT kind FROM trailspan.identities WHERE relid = rel AND class.relreplident = 'f'),
      class.relreplident)) THEN
    outcome := 'key';
  -- PostgreSQL 18 fails every UPDATE if an identity holds a virtual generated column.
  ELSIF EXISTS (SELECT FROM pg_attribute
                WHERE attrelid = rel AND attgenerated = 'v' AND NOT attisdropped) THEN
    outcome := 'impossible';
  ELSE
    outcome := 'whole row';
  END IF;

  IF outcome = 'whole row' AND class.relreplident <> 'f' THEN
    INSERT INTO trailspan.identities
    VALUES (rel, class.relreplident,
            (SELECT indexrelid FROM pg_index WHERE indrelid = rel AND indisreplident))
    ON CONFLICT (relid) DO UPDATE SET kind = excluded.kind, index = excluded.index;
    EXECUTE format('ALTER TABLE ONLY %s REPLICA IDENTITY FULL', rel);
  ELSIF outcome IS DISTINCT FROM 'whole row' THEN
    PERFORM trailspan.restore_identity(rel);
  END IF;

  IF outcome IN ('key', 'whole row') AND NOT listed THEN
    -- Waits out open writers, whose changes would otherwise be logged only in part.
    EXECUTE format('LOCK TABLE ONLY %s IN SHARE ROW EXCLUSIVE MODE', rel);
    EXECUTE format('ALTER PUBLICATION trailspan_tables ADD TABLE ONLY %s', rel);
  ELSIF listed AND coalesce(outcome, 'impossible') = 'impossible' THEN
    EXECUTE format('ALTER PUBLICATION trailspan_tables DROP TABLE ONLY %s', rel);
  END IF;

  IF site IS NOT NULL AND outcome = 'whole row' AND trailspan.has_hook() THEN
    PERFORM trailspan.keep_versions(rel, site);
  ELSIF trailspan.is_versioned(rel) OR class.oid IS NULL THEN
    PERFORM trailspan.drop_versions(rel);
  END IF;

  PERFORM trailspan.record_definition(
    rel, NOT listed AND trailspan.is_listed(rel) AND cause <> 'unlisted',
    cause = 'create' AND EXISTS (
      SELECT FROM pg_publication_namespace JOIN pg_publication p ON p.oid = pnpubid
      WHERE pubname = 'trailspan_new_tables' AND pnnspid = class.relnamespace));
  PERFORM set_config('trailspan.busy', coalesce(busy, ''), true);
  RETURN outcome;
END
$$;

-- Publishes the inserts of the schemas in which a wildcard may match a new table, and of no others.
CREATE FUNCTION trailspan.prepare_schemas() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  change record;
BEGIN
  FOR change IN
    SELECT nspname, wanted FROM pg_namespace n, LATERAL (
      SELECT trailspan.is_user_schema(nspname)
             AND EXISTS (SELECT FROM trailspan.trandata WHERE wildcard AND nspname ~ schema_regex)
    ) AS w (wanted)
    WHERE trailspan.has_hook() AND wanted <> EXISTS (
      SELECT FROM pg_publication_namespace JOIN pg_publication p ON p.oid = pnpubid
      WHERE pubname = 'trailspan_new_tables' AND pnnspid = n.oid)
  LOOP
    EXECUTE format('ALTER PUBLICATION trailspan_new_tables %s TABLES IN SCHEMA %I',
                   CASE WHEN change.wanted THEN 'ADD' ELSE 'DROP' END, change.nspname);
  END LOOP;
END
$$;

-- The tables that are not published whole, or that moved while no event trigger was watching.
CREATE FUNCTION trailspan.unlogged_tables(
  OUT schema text, OUT name text, OUT is_partition boolean, OUT root_schema text, OUT root_name text)
RETURNS SETOF record LANGUAGE sql STABLE AS $$
  SELECT nspname::text, relname::text, relispartition,
         trailspan.name_of(trailspan.root_of(c.oid)) ->> 0,
         trailspan.name_of(trailspan.root_of(c.oid)) ->> 1
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE relkind = 'r' AND relpersistence = 'p' AND trailspan.is_user_schema(nspname)
    AND (c.oid NOT IN (SELECT prrelid FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid
                       WHERE pubname = 'trailspan_tables' AND prqual IS NULL AND prattrs IS NULL)
         OR NOT (SELECT trailspan.has_hook())
            AND trailspan.last_definition(c.oid) -> 'root'
                <> trailspan.name_of(trailspan.root_of(c.oid)))
$$;

-- Forgets the definitions that no slot can need again.
CREATE FUNCTION trailspan.prune_definitions() RETURNS void LANGUAGE sql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  DELETE FROM trailspan.ddl
  WHERE since < (SELECT min(restart_lsn) FROM pg_replication_slots WHERE slot_name ~ '^trailspan_');
  DELETE FROM trailspan.definitions old
  USING trailspan.definitions new,
        (SELECT min(restart_lsn) FROM pg_replication_slots WHERE slot_name ~ '^trailspan_') s (oldest)
  WHERE new.relid = old.relid AND new.since < oldest
    AND (old.since < new.since OR old.since = new.since AND trailspan.name_of(old.relid) IS NULL)
$$;

-- Can be repeated, to mend publications that were dropped or altered.
CREATE FUNCTION trailspan.install() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  generated text := CASE WHEN current_setting('server_version_num')::int >= 180000
                    THEN ', publish_generated_columns = stored' ELSE '' END;
  publication record;
  hook record;
  here trailspan.installation := (
    SELECT ROW(1, system_identifier, oid)::trailspan.installation
    FROM pg_control_system(), pg_database WHERE datname = current_database());
BEGIN
  IF NOT EXISTS (SELECT FROM trailspan.installation i WHERE i = here) THEN
    DELETE FROM trailspan.installation;
    DELETE FROM trailspan.definitions;
    DELETE FROM trailspan.ddl;
    DELETE FROM trailspan.parts;
    DELETE FROM trailspan.identities;
    DELETE FROM trailspan.trandata WHERE owner <> '';
    PERFORM trailspan.drop_versions(tgrelid) FROM pg_trigger WHERE tgname = 'trailspan_version_rows';
    INSERT INTO trailspan.installation SELECT here.*;
  END IF;

  IF NOT trailspan.has_slot() THEN
    DELETE FROM trailspan.site;
    INSERT INTO trailspan.site VALUES (gen_random_uuid());
  END IF;

  FOR publication IN
    SELECT *, EXISTS (SELECT FROM pg_publication WHERE pubname = name) AS found FROM (VALUES
      ('trailspan_tables', '', 'insert, update, delete, truncate'),
      ('trailspan_new_tables', 'FOR TABLE trailspan.definitions, trailspan.ddl', 'insert, truncate')
    ) AS wanted (name, tables, actions)
  LOOP
    IF NOT publication.found THEN
      EXECUTE format('CREATE PUBLICATION %I %s', publication.name, publication.tables);
    END IF;
    EXECUTE format('ALTER PUBLICATION %I SET (publish = %L, publish_via_partition_root = false%s)',
                   publication.name, publication.actions, generated);
  END LOOP;

  PERFORM trailspan.publish_checkpoints();

  -- The trigger runs as its owner, so whoever could replace its parts must be a superuser too.
  IF NOT trailspan.has_hook() AND (
      SELECT bool_and(rolsuper) FROM pg_roles WHERE rolname = current_user OR oid IN (
        SELECT nspowner FROM pg_namespace WHERE nspname = 'trailspan'
        UNION SELECT proowner FROM pg_proc WHERE pronamespace = 'trailspan'::regnamespace
                                             AND proname !~ '^versions_')) THEN
    DELETE FROM trailspan.parts;
    FOR hook IN SELECT * FROM (VALUES
      ('trailspan_alter', 'ddl_command_start WHEN TAG IN (''ALTER TABLE'')', 'before_alter'),
      ('trailspan_rewrite', 'table_rewrite', 'before_rewrite'),
      ('trailspan_drop', 'sql_drop', 'after_ddl'),
      ('trailspan_ddl', 'ddl_command_end', 'after_ddl')) AS hooks (name, event, handler)
    LOOP
      -- ALWAYS, or it would not fire for a session in the replica role.
      EXECUTE format('DROP EVENT TRIGGER IF EXISTS %1$s; CREATE EVENT TRIGGER %1$s ON %2$s EXECUTE FUNCTION trailspan.%3$s();'
                     'ALTER EVENT TRIGGER %1$s ENABLE ALWAYS', hook.name, hook.event, hook.handler);
    END LOOP;
  END IF;
END
$$;

-- Removes all of the above, once nothing is logged and no slot is left. A replicat's objects stay.
CREATE FUNCTION trailspan.uninstall_if_unused() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF EXISTS (SELECT FROM trailspan.trandata) OR trailspan.has_slot() THEN RETURN; END IF;
  DROP EVENT TRIGGER IF EXISTS trailspan_ddl, trailspan_drop, trailspan_rewrite, trailspan_alter;
  DROP PUBLICATION IF EXISTS trailspan_tables, trailspan_new_tables;
  DROP VIEW trailspan.sequences_of;
  EXECUTE (SELECT 'DROP FUNCTION ' || string_agg(oid::regprocedure::text, ', ') FROM pg_proc
           WHERE pronamespace = 'trailspan'::regnamespace AND proname <> 'reject');
  DROP TABLE trailspan.installation, trailspan.trandata, trailspan.identities, trailspan.definitions,
             trailspan.parts, trailspan.ddl, trailspan.site;
  DROP SEQUENCE trailspan.passed;
  IF to_regclass('trailspan.checkpoints') IS NULL THEN DROP SCHEMA trailspan; END IF;
END
$$;
