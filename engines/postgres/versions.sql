-- What a two-way site keeps for each table with a primary key: the table trailspan.versions_OID,
-- which says when each row was last written, and the triggers that fill it. A partition shares its
-- root's. Table and function belong to the table's owner, and so run no code as a superuser.

-- The highest version of the other site's that no table of versions knows of.
CREATE SEQUENCE trailspan.passed;
GRANT SELECT ON trailspan.passed TO PUBLIC;

CREATE FUNCTION trailspan.microseconds() RETURNS bigint LANGUAGE sql AS $$
  SELECT (date_part('epoch', clock_timestamp()) * 1e6)::bigint
$$;

CREATE FUNCTION trailspan.is_versioned(rel oid) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = rel AND tgname ~ '^trailspan_version_')
$$;

-- The sequences that a table's columns own, or draw their defaults from.
CREATE VIEW trailspan.sequences_of AS
SELECT rel, sequence FROM (
  SELECT refobjid, objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND refclassid = classid
  UNION ALL SELECT adrelid, refobjid FROM pg_attrdef d JOIN pg_depend ON (classid, objid) = (d.tableoid, d.oid)
  WHERE refclassid = 'pg_class'::regclass
) AS links (rel, sequence) JOIN pg_sequence ON seqrelid = sequence;
GRANT SELECT ON trailspan.sequences_of TO PUBLIC;

-- Has a sequence give out only odd numbers at site 1, and only even ones at site 2. ALTER keeps
-- other sessions from drawing one until the commit.
CREATE FUNCTION trailspan.interleave(sequence regclass, site int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  step bigint := (SELECT seqincrement FROM pg_sequence WHERE seqrelid = sequence);
  is_other_site text := format('abs(last_value %% 2) <> %s', site % 2);
  must_move boolean;
BEGIN
  EXECUTE format('SELECT %s FROM %s', is_other_site, sequence) INTO must_move;
  IF step % 2 = 0 AND NOT must_move THEN RETURN; END IF;
  EXECUTE format('ALTER SEQUENCE %s INCREMENT BY %s', sequence, step * (1 + abs(step % 2)));
  EXECUTE format('SELECT setval($1, last_value + sign($2)::int, is_called) FROM %s WHERE %s',
                 sequence, is_other_site) USING sequence, step;
  -- Or its next change would tell the other site of this one.
  PERFORM trailspan.follow('pg_class'::regclass, sequence, '{}');
END
$$;

-- The primary key, with the types that its domains are made of, whose checks need not run again.
CREATE FUNCTION trailspan.version_key(root oid, OUT place bigint, OUT name name, OUT type text)
RETURNS SETOF record LANGUAGE sql STABLE AS $$
  WITH RECURSIVE columns (place, name, type, collation_id) AS (
    SELECT place, attname, atttypid, attcollation
    FROM pg_constraint, unnest(conkey) WITH ORDINALITY AS key (number, place), pg_attribute
    WHERE conrelid = root AND contype = 'p' AND NOT condeferrable AND (attrelid, attnum) = (root, number)
    UNION ALL SELECT place, name, typbasetype, collation_id FROM columns JOIN pg_type ON oid = type
    WHERE typtype = 'd')
  SELECT place, name, format_type(type, -1) || coalesce(' COLLATE ' || nullif(collation_id, 0)::regcollation, '')
  FROM columns JOIN pg_type ON oid = type WHERE typtype <> 'd' ORDER BY place
$$;

-- The body of the trigger function. A truncate is taken for a delete of each row.
CREATE FUNCTION trailspan.version_source(root oid) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT format($body$
    BEGIN
      IF tg_op = 'TRUNCATE' THEN
        EXECUTE replace(%L, '/*table*/', tg_relid::regclass::text);
        RETURN NULL;
      END IF;
      IF tg_op = 'DELETE' OR tg_op = 'UPDATE' AND NOT record_image_eq(ROW(%s), ROW(%s)) THEN %s; END IF;
      IF tg_op <> 'DELETE' THEN %s; END IF;
      RETURN NULL;
    END $body$,
    format(upsert, format('SELECT %s, %s, NULL, true FROM ONLY /*table*/', names, clock)), old, new,
    format(upsert, format('VALUES (%s, %s, NULL, true)', old, clock)),
    format(upsert, format('VALUES (%s, %s, NULL, false)', new, clock)))
  FROM (
    SELECT string_agg(quote_ident(name), ', '), string_agg('old.' || quote_ident(name), ', '),
           string_agg('new.' || quote_ident(name), ', '),
           'greatest(trailspan.microseconds(), pg_sequence_last_value(''trailspan.passed'') + 1)',
           format('INSERT INTO trailspan.versions_%s AS v %%s ON CONFLICT (%s) DO UPDATE SET %s, '
                  'clock = greatest(excluded.clock, v.clock + 1), site = NULL, deleted = excluded.deleted',
                  root, string_agg('k' || place, ', '), string_agg(format('k%s = excluded.k%1$s', place), ', '))
    FROM trailspan.version_key(root)) AS parts (names, old, new, clock, upsert)
$$;

-- Takes a table's triggers away, and then the versions that no trigger fills any more.
CREATE FUNCTION trailspan.drop_versions(rel regclass) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  busy text := current_setting('trailspan.busy', true);
  name name;
BEGIN
  PERFORM set_config('trailspan.busy', 'on', true);
  FOR name IN SELECT tgname FROM pg_trigger WHERE tgrelid = rel AND tgname ~ '^trailspan_version_' LOOP
    EXECUTE format('DROP TRIGGER %I ON %s', name, rel);
  END LOOP;
  FOR name IN SELECT proname FROM pg_proc p
              WHERE pronamespace = 'trailspan'::regnamespace AND proname LIKE 'versions\_%'
                AND NOT EXISTS (SELECT FROM pg_depend WHERE (refclassid, refobjid) = (p.tableoid, p.oid))
  LOOP
    EXECUTE format('DROP FUNCTION trailspan.%I; DROP TABLE IF EXISTS trailspan.%1$I', name);
  END LOOP;
  PERFORM set_config('trailspan.busy', coalesce(busy, ''), true);
END
$$;

-- Makes a table's versions, or brings them into line with its key. The comment says what that was.
CREATE FUNCTION trailspan.make_versions(root oid, keys text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  name text := 'trailspan.versions_' || root;
  made_for text := obj_description(to_regclass(name), 'pg_class');
BEGIN
  IF made_for = keys THEN RETURN; END IF;
  -- A key that only changes its types keeps its versions. The casts may be the owner's own code.
  IF regexp_count(made_for, '(^|, )k\d+ ') = regexp_count(keys, '(^|, )k\d+ ') THEN
    BEGIN
      EXECUTE format(
        'CREATE FUNCTION trailspan.versions_recast() RETURNS void LANGUAGE sql SECURITY DEFINER AS %L; '
        'ALTER FUNCTION trailspan.versions_recast OWNER TO %s; SELECT trailspan.versions_recast(); '
        'DROP FUNCTION trailspan.versions_recast; COMMENT ON TABLE %s IS %L',
        format('ALTER TABLE %s %s', name, (
          SELECT string_agg(format('ALTER k%s TYPE %s USING k%1$s::text::%3$s', place, type, split_part(type, ' COLLATE ', 1)), ', ')
          FROM trailspan.version_key(root))),
        (SELECT relowner::regrole FROM pg_class WHERE oid = name::regclass), name, keys);
      RETURN;
    EXCEPTION WHEN data_exception OR unique_violation THEN NULL;
    END;
  END IF;
  IF made_for IS NOT NULL THEN EXECUTE 'DROP TABLE ' || name; END IF;
  EXECUTE format('CREATE TABLE %s (%s, clock bigint NOT NULL, site bigint, deleted boolean NOT NULL, '
                 'PRIMARY KEY (%s)) WITH (fillfactor = 85); COMMENT ON TABLE %1$s IS %2$L; '
                 'ALTER PUBLICATION trailspan_tables ADD TABLE %1$s',
                 name, keys, (SELECT string_agg('k' || place, ', ') FROM trailspan.version_key(root)));
END
$$;

-- Can be repeated, and must be after any DDL on the table.
CREATE FUNCTION trailspan.keep_versions(rel regclass, site int) RETURNS void LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $$
DECLARE
  root oid := trailspan.root_of(rel);
  name text := 'trailspan.versions_' || root;
  keys text := (SELECT string_agg(format('k%s %s', place, type), ', ') FROM trailspan.version_key(root));
  owner regrole := (SELECT relowner FROM pg_class WHERE oid = root);
BEGIN
  PERFORM trailspan.interleave(s.sequence, site) FROM trailspan.sequences_of s WHERE s.rel IN (keep_versions.rel, root);
  IF keys IS NULL THEN
    IF trailspan.is_versioned(rel) THEN PERFORM trailspan.drop_versions(rel); END IF;
    RETURN;
  END IF;
  PERFORM trailspan.make_versions(root, keys);
  IF NOT EXISTS (SELECT FROM pg_proc, pg_class c WHERE pg_proc.oid = to_regproc(name) AND c.oid = name::regclass
                 AND (prosrc, proowner, relowner) = (trailspan.version_source(root), owner, owner)) THEN
    EXECUTE format('CREATE OR REPLACE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER '
                   'SET search_path = pg_catalog, pg_temp SET row_security = off AS %L; REVOKE ALL ON FUNCTION %1$s FROM PUBLIC; '
                   'ALTER FUNCTION %1$s OWNER TO %3$s; ALTER TABLE %1$s OWNER TO %3$s',
                   name, trailspan.version_source(root), owner);
  END IF;
  -- ALWAYS, since a session in the replica role is captured too. A replicat stores versions itself.
  IF (SELECT count(*) < 2 FROM pg_trigger WHERE (tgrelid, tgfoid, tgenabled) = (rel, name::regproc, 'A')) THEN
    EXECUTE format(
      'CREATE OR REPLACE TRIGGER trailspan_version_rows AFTER INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW %s; '
      'CREATE OR REPLACE TRIGGER trailspan_version_truncate BEFORE TRUNCATE ON %1$s %2$s; '
      'ALTER TABLE ONLY %1$s ENABLE ALWAYS TRIGGER trailspan_version_rows, ENABLE ALWAYS TRIGGER trailspan_version_truncate',
      rel, format('WHEN (current_setting(''trailspan.replicat'', true) IS DISTINCT FROM ''on'') EXECUTE FUNCTION %s()', name));
  END IF;
END
$$;

CREATE FUNCTION trailspan.forget_versions(before bigint) RETURNS void LANGUAGE plpgsql
SET enable_seqscan = on AS $$
DECLARE
  versions regclass;
BEGIN
  FOR versions IN SELECT oid FROM pg_class
                  WHERE relnamespace = 'trailspan'::regnamespace AND relname LIKE 'versions\_%' AND relkind = 'r'
                    AND has_table_privilege(oid, 'DELETE')
  LOOP
    EXECUTE format('DELETE FROM %s WHERE ctid = ANY (ARRAY(SELECT ctid FROM %1$s WHERE clock < $1 '
                   'LIMIT 10000000 FOR UPDATE SKIP LOCKED))', versions) USING before;
  END LOOP;
END
$$;
