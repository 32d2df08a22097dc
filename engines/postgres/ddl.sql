-- Works out what a DDL statement has changed, and writes that to the log as steps.
--
-- Invariant: trailspan.parts changes in the same transaction as the catalog, so the difference
-- between the two is always the work of the statement at hand.
-- OFFSET 0 keeps the planner from reading a whole table to answer one EXISTS.

-- As with trailspan.definitions, the inserts reach extracts in order with the rows.
CREATE TABLE trailspan.ddl (
  since pg_lsn,
  backend int,
  creates oid,  -- the table of a CREATE TABLE AS, whose rows are logged before this row is
  changes text NOT NULL,
  PRIMARY KEY (since, backend));
GRANT SELECT ON trailspan.ddl TO PUBLIC;

CREATE FUNCTION trailspan.step(part trailspan.parts, action text, place int, sql text) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
  SELECT jsonb_build_object('sql', sql, 'order', 100 + place, 'action', action, 'need', part.need,
                            'what', part.what, 'type', part.type, 'name', btrim(part.name, '"'))
$$;

-- Changing a column's type makes its indexes and constraints anew, so those also go by their names.
-- A foreign key does not: a target must drop it first, in case one of its tables is being loaded.
CREATE FUNCTION trailspan.steps_between(old trailspan.parts[], new trailspan.parts[]) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN (
    WITH same AS (
      SELECT o, coalesce(n.id, o.id) AS id FROM unnest(old) o
      LEFT JOIN unnest(new) n ON n.what = o.what AND o.id ~ '^(index|constraint) ' AND o.parent IS NOT NULL),
    pairs AS (
      SELECT o, n, (o).id IS NULL AS is_new, n.id IS NULL AS is_gone, (o).version <> n.version AS differs
      FROM same FULL JOIN unnest(new) n USING (id)
      WHERE (o).is_derived IS NOT TRUE AND n.is_derived IS NOT TRUE)
    SELECT coalesce(jsonb_agg(step ORDER BY (step -> 'order')::int, length(id), id), '[]')
    FROM pairs, coalesce((n).id, (o).id) AS id, LATERAL (VALUES
      (CASE WHEN (is_gone OR differs AND (n).remake IS NULL) AND (id = '' OR (o).parent IS NULL
                   OR (o).parent IN (SELECT kept.id FROM unnest(new) kept))
            THEN trailspan.step(o, 'drop', -1 - (o).phase, (o).unmake) END),
      (CASE WHEN (o).name <> (n).name
            THEN trailspan.step(n, 'alter', 1, (n).rename[1] || (o).name || (n).rename[2] || (n).name) END),
      (CASE WHEN is_new AND NOT (old = '{}' AND (n).is_built_in) OR differs AND (n).remake IS NULL
            THEN trailspan.step(n, 'create', 1 + (n).phase, (n).make)
            WHEN differs THEN trailspan.step(n, 'alter', 1 + (n).phase, (n).remake) END)
    ) AS steps (step)
    WHERE step ->> 'sql' IS NOT NULL);
END
$$;

CREATE FUNCTION trailspan.place_of(parts trailspan.parts[]) RETURNS jsonb LANGUAGE sql IMMUTABLE AS $$
  SELECT facts || jsonb_build_object('outline', ARRAY(SELECT p.facts FROM unnest(parts) p WHERE p.id ^@ 'fact '))
  FROM unnest(parts) WHERE id = ''
$$;

-- Writes only the rows that differ, since several sessions may be indexing one table.
CREATE FUNCTION trailspan.remember(catalog oid, subject oid, old trailspan.parts[], new trailspan.parts[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM trailspan.parts WHERE (class, object) = (catalog, subject) AND id IN (
    SELECT o.id FROM unnest(old) o LEFT JOIN unnest(new) n USING (id)
    WHERE (o.name, o.version, o.unmake, o.is_derived, o.facts) IS DISTINCT FROM
          (n.name, n.version, n.unmake, n.is_derived, n.facts));
  INSERT INTO trailspan.parts
  SELECT catalog, subject, id, parent, phase, need, what, type, name, version, NULL, NULL, unmake, NULL,
         is_built_in, is_derived, facts
  FROM unnest(new) ON CONFLICT DO NOTHING;
END
$$;

-- Learns some of the objects that it does not know yet, and returns the place to go on from.
CREATE FUNCTION trailspan.learn_objects(after oid) RETURNS oid LANGUAGE sql
SET jit = off SET plan_cache_mode = force_generic_plan AS $$
  SELECT max(oid) FROM (
    SELECT * FROM (
      SELECT tableoid, oid FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'S')
      UNION ALL SELECT tableoid, oid FROM pg_type WHERE typtype IN ('e', 'd') OR typrelid IN (
        SELECT oid FROM pg_class WHERE relkind = 'c')
      UNION ALL SELECT tableoid, oid FROM pg_proc WHERE pronamespace <> 'trailspan'::regnamespace
      UNION ALL SELECT tableoid, oid FROM pg_namespace UNION ALL SELECT tableoid, oid FROM pg_extension
    ) AS objects (catalog, oid)
    WHERE oid > after AND (oid >= 16384 OR catalog = 'pg_namespace'::regclass)
    ORDER BY oid FETCH FIRST 200 ROWS WITH TIES) AS some_objects
  WHERE CASE WHEN EXISTS (SELECT FROM trailspan.parts WHERE (class, object, id) = (catalog, oid, '') OFFSET 0) THEN true
        ELSE trailspan.remember(catalog, oid, '{}', ARRAY(SELECT trailspan.parts_of(catalog, oid, false)))::text = ''
        END
$$;

-- What has become of one object; NULL if nothing has.
CREATE FUNCTION trailspan.follow(catalog oid, subject oid, rewritten oid[]) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  old trailspan.parts[];
  new trailspan.parts[];
  before jsonb;
  after jsonb;
  steps jsonb;
  creation jsonb;
  is_rewritten boolean := catalog = 'pg_class'::regclass AND subject = ANY (rewritten);
BEGIN
  -- In one snapshot.
  SELECT ARRAY(SELECT p FROM trailspan.parts p WHERE (class, object) = (catalog, subject)),
         ARRAY(SELECT trailspan.parts_of(catalog, subject, rewritten <> '{}')) INTO old, new;
  PERFORM trailspan.remember(catalog, subject, old, new);
  before := trailspan.place_of(old);
  after := trailspan.place_of(new);
  steps := trailspan.steps_between(old, new);
  -- An owned sequence moves with its table.
  IF after ->> 'type' = 'SEQUENCE' AND after ->> 'owner' IS NOT NULL AND before #> '{name,1}' = after #> '{name,1}' THEN
    before := jsonb_set(before, '{name}', after -> 'name');
  END IF;
  IF (before -> 'name', before -> 'owner') <> (after -> 'name', after -> 'owner') THEN
    -- A table may share the sequence of one that it is to replace.
    SELECT coalesce(jsonb_agg(trailspan.step(p, 'create', 1 + phase, make)), '[]')
           || trailspan.steps_between('{}', new) INTO creation
    FROM pg_attrdef d JOIN pg_depend ON (classid, objid) = (d.tableoid, d.oid)
    JOIN pg_sequence ON (refclassid, refobjid) = (catalog, seqrelid),
    trailspan.parts_of(catalog, seqrelid, false) p WHERE adrelid = subject AND id = '';
  ELSIF steps = '[]' AND NOT is_rewritten AND (before IS NULL) = (after IS NULL) THEN
    RETURN NULL;
  END IF;
  RETURN jsonb_build_object('before', before, 'after', after, 'steps', steps, 'creation', creation,
                            'is_rewritten', is_rewritten, 'has_rows', is_rewritten AND pg_relation_size(subject) > 0);
END
$$;

-- An entry for an object whose definition is not at issue.
CREATE FUNCTION trailspan.remark(type text, name jsonb, what text, need text) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
  SELECT jsonb_build_object('before', place, 'after', place, 'steps', jsonb_build_array(
    trailspan.step(trailspan.part('', what => what, need => need), 'alter', 1, '')))
  FROM jsonb_build_object('type', type, 'name', name) AS place
$$;

-- What the statement at hand names, or has dropped. `tag` is NULL for what only goes along.
CREATE FUNCTION trailspan.named(event text, tag_of_statement text, OUT catalog oid, OUT subject oid,
                                OUT type text, OUT schema text, OUT name text, OUT tag text)
RETURNS SETOF record LANGUAGE plpgsql AS $$
BEGIN
  IF event = 'sql_drop' THEN
    RETURN QUERY SELECT
      CASE WHEN whole IS NULL THEN classid WHEN object_type = 'domain constraint' THEN 'pg_type'::regclass
           ELSE 'pg_class'::regclass END::oid, coalesce(whole, objid), object_type, schema_name,
      coalesce(object_name, object_identity), CASE WHEN original THEN tag_of_statement END
    FROM pg_event_trigger_dropped_objects(), LATERAL (
      SELECT CASE WHEN object_type IN ('table constraint', 'trigger', 'default value')
                    THEN to_regclass(format('%I.%I', address_names[1], address_names[2]))::oid
                  WHEN object_type = 'domain constraint' THEN to_regtype(address_names[1])::oid END
      UNION ALL SELECT p.object FROM trailspan.parts p
      WHERE object_type = 'index' AND p.type = 'INDEX' AND p.name = quote_ident(object_name)
    ) AS wholes (whole)
    WHERE NOT is_temporary AND (whole IS NOT NULL OR object_type <> 'index');
  ELSE
    RETURN QUERY SELECT coalesce(whole.catalog, classid), coalesce(whole.id, objid), object_type, schema_name,
      coalesce(substr(object_identity, coalesce(length(quote_ident(schema_name)) + 2, 1)), ''), command_tag
    FROM pg_event_trigger_ddl_commands() LEFT JOIN LATERAL (
      SELECT classid, indrelid FROM pg_index WHERE (classid, objid) = ('pg_class'::regclass, indexrelid)
      UNION ALL SELECT 'pg_class'::regclass, tgrelid FROM pg_trigger t WHERE (classid, objid) = (t.tableoid, t.oid)
      UNION ALL SELECT CASE conrelid WHEN 0 THEN 'pg_type' ELSE 'pg_class' END::regclass, greatest(conrelid, contypid)
                FROM pg_constraint k WHERE (classid, objid) = (k.tableoid, k.oid)
      UNION ALL SELECT 'pg_type'::regclass, reltype FROM pg_class c
                WHERE (classid, objid, relkind) = (c.tableoid, c.oid, 'c')
    ) AS whole (catalog, id) ON true
    WHERE NOT in_extension;
  END IF;
END
$$;

-- Those objects, and all that may have changed with them.
CREATE FUNCTION trailspan.affected(event text, rewritten oid[], OUT catalog oid, OUT subject oid)
RETURNS SETOF record LANGUAGE plpgsql AS $$
BEGIN
  RETURN QUERY WITH RECURSIVE family (class, id) AS (
    SELECT n.catalog, n.subject FROM trailspan.named(event, NULL) n WHERE n.subject IS NOT NULL
    UNION SELECT 'pg_class'::regclass::oid, unnest(rewritten)
    UNION SELECT member.* FROM family f, LATERAL (
      SELECT classid, objid FROM pg_depend  -- a schema's objects, and a table's sequences
      WHERE (refclassid, refobjid) = (f.class, f.id) AND (refclassid = 'pg_namespace'::regclass
        OR classid = refclassid AND deptype IN ('a', 'i') AND EXISTS (SELECT FROM pg_sequence WHERE seqrelid = objid))
      UNION ALL SELECT f.class, conrelid FROM pg_depend JOIN pg_constraint k ON (classid, objid) = (k.tableoid, k.oid)
      WHERE (refclassid, refobjid, confrelid) = (f.class, f.id, f.id) AND NOT EXISTS (  -- and its keys' new referrers
        SELECT FROM trailspan.parts p WHERE (p.class, p.object, p.id) = (f.class, conrelid, 'constraint ' || k.oid) OFFSET 0)
      UNION ALL SELECT f.class, inhrelid FROM pg_inherits WHERE inhparent = f.id
      UNION ALL SELECT p.class, p.object FROM trailspan.parts p WHERE what = 'parent' AND p.id = 'parent ' || f.id
    ) AS member)
  SELECT class, id FROM family ORDER BY id;
END
$$;

-- Renaming a label changes what the rows hold, for a target that has them as text.
CREATE FUNCTION trailspan.relabelled(enum oid) RETURNS SETOF jsonb LANGUAGE sql STABLE AS $$
  WITH RECURSIVE types (id) AS (
    SELECT enum UNION SELECT coalesce(c.reltype, objid) FROM types
    JOIN pg_depend ON (refclassid, refobjid) = ('pg_type'::regclass, id)
    LEFT JOIN pg_class c ON (classid, objid) = (c.tableoid, c.oid) WHERE classid = refclassid OR c.reltype <> 0)
  SELECT jsonb_build_object('before', place, 'after', place, 'steps', '[]'::jsonb, 'has_rows', true)
  FROM pg_class c, jsonb_build_object('type', 'TABLE', 'name', trailspan.name_of(c.oid), 'owner',
                                      trailspan.name_of(nullif(trailspan.root_of(c.oid), c.oid))) AS place
  WHERE reltype IN (SELECT id FROM types) AND relkind = 'r' AND pg_relation_size(c.oid) > 0
$$;

-- Remarks on what the statement names that has no parts. Call it while the others still have theirs.
CREATE FUNCTION trailspan.unknown_objects(event text, tag_of_statement text) RETURNS jsonb[]
LANGUAGE plpgsql AS $$
BEGIN
  RETURN ARRAY(
    SELECT trailspan.remark(CASE WHEN subject IS NULL THEN 'PRIVILEGES' ELSE upper(n.type) END,
                            jsonb_build_array(coalesce(schema, ''), n.name), tag, 'optional')
    FROM trailspan.named(event, tag_of_statement) n
    WHERE tag IS NOT NULL AND trailspan.is_user_schema(coalesce(schema, '')::name)
      AND n.type !~ '^(publication|subscription|event trigger|schema)'
      AND (tag = 'COMMENT' AND n.type ~ 'index|constraint|trigger|extension' OR tag ^@ 'REFRESH'
           OR NOT EXISTS (SELECT FROM trailspan.parts p WHERE (p.class, p.object) = (catalog, subject) OFFSET 0)));
END
$$;

CREATE FUNCTION trailspan.write_ddl(entries jsonb[], creates oid) RETURNS void LANGUAGE sql AS $$
  INSERT INTO trailspan.ddl SELECT pg_current_wal_insert_lsn(), pg_backend_pid(), creates,
    jsonb_build_object('format', 1, 'objects', entries, 'schemas', ARRAY(
      SELECT nspname FROM pg_namespace WHERE trailspan.is_user_schema(nspname)
        AND strpos(words, btrim(to_jsonb(nspname)::text, '"')) > 0))
  FROM CAST(to_jsonb(entries) AS text) AS words WHERE entries <> '{}'
$$;

-- Planning would take longer than the work, and a plan must outlast the tables' growth.
CREATE FUNCTION trailspan.log_ddl(event text, tag_of_statement text) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
  rewritten oid[] := string_to_array(nullif(current_setting('trailspan.rewritten', true), ''), ' ');
  entries jsonb[] := '{}';
  entry jsonb;
  one record;
BEGIN
  PERFORM set_config('trailspan.rewritten', '', true);
  rewritten := coalesce(rewritten, '{}');
  IF event = 'sql_drop' THEN entries := trailspan.unknown_objects(event, tag_of_statement); END IF;
  FOR one IN SELECT * FROM trailspan.affected(event, rewritten) LOOP
    entry := trailspan.follow(one.catalog, one.subject, rewritten);
    CONTINUE WHEN entry IS NULL;
    entries := entries || entry;
    IF entry @? '$.steps[*] ? (@.action == "alter" && @.what starts with "label ")' THEN
      entries := entries || ARRAY(SELECT trailspan.relabelled(one.subject));
    END IF;
  END LOOP;
  IF event <> 'sql_drop' THEN entries := entries || trailspan.unknown_objects(event, NULL); END IF;
  PERFORM trailspan.write_ddl(entries, (
    SELECT subject FROM trailspan.named(event, NULL) WHERE tag_of_statement IN ('CREATE TABLE AS', 'SELECT INTO')));
END
$$;
