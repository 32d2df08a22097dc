-- The event triggers of a source. They keep its tables logged through DDL, and have ddl.sql tell of it.
-- None may make the application's statement fail.

-- The tables whose definition or logging the current DDL statement may have changed.
CREATE FUNCTION trailspan.touched_by_ddl(OUT rel oid, OUT cause text) RETURNS SETOF record
LANGUAGE sql AS $$
  WITH RECURSIVE commands AS (SELECT * FROM pg_event_trigger_ddl_commands()),
  named AS (
    SELECT objid AS oid, command_tag IN ('CREATE TABLE', 'CREATE TABLE AS', 'SELECT INTO') AS created
    FROM commands WHERE object_type IN ('table', 'table column')
    UNION
    SELECT unnest(ARRAY(SELECT oid FROM pg_class WHERE relnamespace = objid AND relkind IN ('r', 'p'))),
           false
    FROM commands WHERE command_tag = 'ALTER SCHEMA'),
  family (oid) AS (
    SELECT oid FROM named
    UNION  -- a default partition's bounds change with its siblings
    SELECT partdefid FROM named JOIN pg_inherits ON inhrelid = named.oid
    JOIN pg_partitioned_table ON partrelid = inhparent WHERE partdefid <> 0
    UNION  -- a detached partition is no longer in the tree
    SELECT unnest(ARRAY(SELECT relid FROM trailspan.definitions
                        WHERE (definition::jsonb ->> 'root_id')::oid = trailspan.root_of(named.oid)))
    FROM named WHERE EXISTS (SELECT FROM pg_partitioned_table WHERE partrelid = named.oid OFFSET 0)
    UNION
    SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = family.oid)
  SELECT oid, CASE WHEN oid IN (SELECT oid FROM named WHERE created) THEN 'create' ELSE 'other' END
  FROM family
$$;

CREATE FUNCTION trailspan.touched_by_drop(OUT rel oid, OUT cause text) RETURNS SETOF record
LANGUAGE sql AS $$
  WITH dropped AS (SELECT * FROM pg_event_trigger_dropped_objects() WHERE NOT is_temporary)
  SELECT objid, 'other' FROM dropped WHERE object_type IN ('table', 'table column')
  UNION  -- a cascade may have taken a key, or somebody a table out of our publication
  SELECT to_regclass(format('%I.%I', address_names[1], address_names[2])),
         CASE object_type WHEN 'publication relation' THEN 'unlisted' ELSE 'other' END
  FROM dropped
  WHERE object_type = 'table constraint' OR object_type = 'trigger' AND address_names[3] ~ '^trailspan_version_'
     OR object_type = 'publication relation' AND address_args[1] = 'trailspan_tables'
$$;

-- What the statement at hand may be: the client's text, and that of any function that runs it.
CREATE FUNCTION trailspan.statement_text() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  callers text;
BEGIN
  GET DIAGNOSTICS callers = PG_CONTEXT;
  RETURN current_query() || E';\n' || callers;
END
$$;

-- PostgreSQL refuses SET UNLOGGED for a table that a publication lists. So the caller's tables that
-- the statement may mean are taken out, and after_ddl() puts back those that it has not meant.
CREATE FUNCTION trailspan.before_alter() RETURNS event_trigger LANGUAGE plpgsql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  unlisted regclass[];
BEGIN
  IF current_setting('trailspan.busy', true) = 'on' THEN RETURN; END IF;
  SELECT array_agg(DISTINCT c.oid) INTO unlisted
  FROM regexp_matches(trailspan.statement_text(), 'table\s([^;]*)\mset\s+unlogged', 'gi') AS clause,
       regexp_matches(clause[1], '"((?:[^"]|"")+)"|([\w$]+)', 'g') AS word
  JOIN pg_class c ON relname = coalesce(replace(word[1], '""', '"'), lower(word[2]))
  WHERE trailspan.is_listed(c.oid) AND pg_has_role(session_user, relowner, 'MEMBER');
  IF unlisted IS NULL THEN RETURN; END IF;
  PERFORM set_config('trailspan.busy', 'on', true);
  EXECUTE 'ALTER PUBLICATION trailspan_tables DROP TABLE ONLY ' || array_to_string(unlisted, ', ONLY ');
  PERFORM set_config('trailspan.busy', '', true), set_config('trailspan.unlisted', unlisted::oid[]::text, true);
EXCEPTION WHEN OTHERS THEN
  RAISE WARNING 'Trailspan could not follow this statement: %', SQLERRM;
END
$$;

-- A table that it cannot prepare is taken out of the publication, so that writes to it go on
-- working, and extract then stops and names it.
CREATE FUNCTION trailspan.after_ddl() RETURNS event_trigger LANGUAGE plpgsql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
  touched refcursor;
  rel regclass;
  cause text;
BEGIN
  IF current_setting('trailspan.busy', true) = 'on'
     OR NOT EXISTS (SELECT FROM pg_publication WHERE pubname = 'trailspan_tables') THEN
    RETURN;
  END IF;
  IF current_setting('trailspan.unlisted', true) <> '' THEN
    PERFORM trailspan.prepare_table(oid, 'unlisted') FROM pg_class
    WHERE oid = ANY (current_setting('trailspan.unlisted')::oid[]) AND relpersistence = 'p';
    PERFORM set_config('trailspan.unlisted', '', true);
  END IF;
  -- Some applications make temporary tables all the time, and must not pay for that.
  IF tg_event = 'sql_drop' THEN
    PERFORM FROM pg_event_trigger_dropped_objects() WHERE NOT is_temporary;
  ELSE
    PERFORM FROM pg_event_trigger_ddl_commands() WHERE schema_name IS DISTINCT FROM 'pg_temp';
  END IF;
  IF NOT FOUND THEN RETURN; END IF;

  PERFORM set_config('trailspan.busy', 'on', true);
  BEGIN
    PERFORM trailspan.log_ddl(tg_event, tg_tag);
  EXCEPTION WHEN OTHERS THEN
    RAISE WARNING 'Trailspan could not follow this statement: %', SQLERRM;
    PERFORM trailspan.write_ddl(ARRAY[trailspan.remark(
      'STATEMENT', jsonb_build_array('', tg_tag), 'the source could not describe it: ' || SQLERRM,
      'required')], NULL);
  END;
  IF tg_event = 'sql_drop' THEN
    OPEN touched FOR SELECT * FROM trailspan.touched_by_drop() t WHERE t.rel IS NOT NULL;
  ELSE
    OPEN touched FOR SELECT * FROM trailspan.touched_by_ddl();
  END IF;
  LOOP
    FETCH touched INTO rel, cause;
    EXIT WHEN NOT FOUND;
    BEGIN
      PERFORM trailspan.prepare_table(rel, cause);
    EXCEPTION WHEN OTHERS THEN
      RAISE WARNING 'Trailspan cannot log the changes of table %: %', rel, SQLERRM;
      IF trailspan.is_listed(rel) THEN
        EXECUTE format('ALTER PUBLICATION trailspan_tables DROP TABLE ONLY %s', rel);
      END IF;
      PERFORM trailspan.drop_versions(rel);
    END;
  END LOOP;
  CLOSE touched;
  IF tg_event <> 'sql_drop' AND tg_tag = 'ALTER SEQUENCE' THEN
    PERFORM trailspan.interleave(objid, site)
    FROM pg_event_trigger_ddl_commands(), LATERAL (
      SELECT max(site) FROM trailspan.sequences_of s, trailspan.trandata
      WHERE s.sequence = objid AND trailspan.matches(s.rel, schema_regex, table_regex)) AS sites (site)
    WHERE site IS NOT NULL;
  END IF;
  IF tg_tag IN ('CREATE SCHEMA', 'ALTER SCHEMA') THEN PERFORM trailspan.prepare_schemas(); END IF;
  PERFORM set_config('trailspan.busy', '', true);
EXCEPTION WHEN OTHERS THEN
  RAISE WARNING 'Trailspan could not follow this statement: %', SQLERRM;
END
$$;

-- Notes a table whose rows are about to change without being logged, unless a plain cast gives the
-- same values on any server. Only the statement's text tells whether it has a USING of another kind.
CREATE FUNCTION trailspan.before_rewrite() RETURNS event_trigger LANGUAGE plpgsql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
  rel oid := pg_event_trigger_table_rewrite_oid();
  reason int := pg_event_trigger_table_rewrite_reason();  -- 2: a default, 4: a column's type
  steady regtype[] := '{int2, int4, int8, numeric, text, varchar, bool, uuid, json, jsonb}';
  words text;
  is_plain boolean := false;
BEGIN
  IF NOT EXISTS (SELECT FROM pg_class WHERE oid = rel AND relkind = 'r' AND relpersistence <> 't'
                 AND relnamespace <> 'trailspan'::regnamespace) THEN
    RETURN;
  END IF;
  BEGIN
    words := trailspan.statement_text();
    IF length(words) < 20000 THEN
      words := regexp_replace(
        words, '\m(\w+)"? type ([\w ]+(?:\([\d, ]+\))?) using "?\1"?::\2\s*[,;"]', '', 'gi');
    END IF;
    is_plain := reason & 2 = 0 AND (reason & 4 = 0 OR words !~* '\musing\M|\nSQL function') AND NOT EXISTS (
      SELECT FROM pg_attribute LEFT JOIN trailspan.parts
        ON (class, object, id) = ('pg_class'::regclass, rel, 'fact of column ' || attnum),
      jsonb_to_record(coalesce(facts, '{}')) AS old (type oid, modifier int)
      WHERE attrelid = rel AND attnum > 0 AND NOT attisdropped
        AND ((old.type, old.modifier) = (atttypid, atttypmod)
             OR ARRAY[old.type, atttypid]::regtype[] <@ steady AND NOT (atttypid = 'varchar'::regtype AND atttypmod > 0)
            ) IS NOT TRUE);
  EXCEPTION WHEN OTHERS THEN NULL;
  END;
  IF NOT is_plain THEN
    PERFORM set_config('trailspan.rewritten',
                       concat_ws(' ', nullif(current_setting('trailspan.rewritten', true), ''), rel), true);
  END IF;
END
$$;
