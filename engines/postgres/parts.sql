-- Takes each object of a source apart, and says of each part how to make, change and remove it.
-- ddl.sql compares the parts with those from before a statement.
--
-- A part's version is made of numbers from the catalog, and never of names. So a rename is one
-- step, however many definitions it changes the text of.

-- Each object's parts as they last were, without the statements that are only needed once.
CREATE TABLE trailspan.parts (
  class oid,
  object oid,
  id text,          -- '' for the object itself
  parent text,      -- the part that takes it along when it goes
  phase int,        -- parts are made in this order, and removed in the opposite one
  need text,        -- as DdlStep::Need
  what text,
  type text,        -- if it has statements of its own
  name text,        -- as SQL spells it
  version text,
  make text,        -- '' if it cannot be carried over
  remake text,      -- if a new version is not made by removing it and making it again
  unmake text,
  rename text[],    -- what comes before the old name, and between it and the new one
  is_built_in boolean,  -- making the object makes it
  is_derived boolean,   -- it follows a part of another object
  facts jsonb,
  PRIMARY KEY (class, object, id));
CREATE INDEX ON trailspan.parts (name) WHERE type = 'INDEX';
CREATE INDEX ON trailspan.parts (id) WHERE what = 'parent';

CREATE FUNCTION trailspan.part(
  id text, phase int DEFAULT 0, what text DEFAULT NULL, version text DEFAULT '',
  make text DEFAULT NULL, remake text DEFAULT NULL, unmake text DEFAULT NULL,
  name text DEFAULT NULL, rename text[] DEFAULT NULL, type text DEFAULT NULL,
  parent text DEFAULT '', need text DEFAULT 'required', is_built_in boolean DEFAULT false,
  is_derived boolean DEFAULT false, facts jsonb DEFAULT NULL)
RETURNS trailspan.parts LANGUAGE sql IMMUTABLE AS $$
  SELECT ROW(0, 0, id, parent, phase, need, what, type, name, encode(sha256(
    textsend(version)), 'base64'), make, remake, unmake, rename, is_built_in, is_derived, facts)::trailspan.parts
$$;

-- The part for an object itself, and those that any object may have.
CREATE FUNCTION trailspan.whole(
  class regclass, object oid, type text, phase int, namespace oid, name name, owner oid, make text,
  version text DEFAULT '', remake text DEFAULT NULL, arguments text DEFAULT '',
  belongs_to oid DEFAULT NULL, is_derived boolean DEFAULT false, runs_as_owner boolean DEFAULT false)
RETURNS SETOF trailspan.parts LANGUAGE plpgsql STABLE AS $$
DECLARE
  schema name := (SELECT nspname FROM pg_namespace WHERE oid = namespace);
  title text := format('%s %I.%I%s', type, schema, name, arguments);
  note text := (SELECT description FROM pg_description
                WHERE (objoid, classoid, objsubid) = (object, class, 0));
BEGIN
  RETURN NEXT trailspan.part('', phase, 'its definition', version, make, remake,
    format('DROP %s IF EXISTS %I.%I%s', type, schema, name, arguments), is_derived => is_derived,
    need => CASE WHEN type = 'TABLE' THEN 'required' ELSE 'if_present' END,
    facts => jsonb_build_object('type', type, 'name', jsonb_build_array(schema, name),
                                'arguments', arguments, 'owner', trailspan.name_of(belongs_to)));
  RETURN NEXT trailspan.part('owner', 16, 'its owner', owner::text,
    format('ALTER %s OWNER TO %s', title, owner::regrole), is_derived => is_derived,
    need => CASE WHEN runs_as_owner THEN 'required' ELSE 'optional' END);
  IF note IS NOT NULL THEN
    RETURN NEXT trailspan.part('comment', 15, 'its comment', note,
      format('COMMENT ON %s IS %L', title, note), unmake => format('COMMENT ON %s IS NULL', title),
      need => 'optional');
  END IF;
END
$$;

CREATE FUNCTION trailspan.type_clause(type oid, modifier int, chosen oid) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT format_type(type, modifier)
         || CASE WHEN chosen <> typcollation THEN ' COLLATE ' || chosen::regcollation ELSE '' END
  FROM pg_type WHERE oid = type
$$;

CREATE FUNCTION trailspan.sequence_options(sequence oid) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT format('INCREMENT %s MINVALUE %s MAXVALUE %s START %s CACHE %s %sCYCLE', seqincrement,
                seqmin, seqmax, seqstart, seqcache, CASE WHEN NOT seqcycle THEN 'NO ' END)
  FROM pg_sequence WHERE seqrelid = sequence
$$;

-- A new column is given the value that the source has worked out for its old rows. After a rewrite
-- the target's table is empty, and no cast is needed.
CREATE FUNCTION trailspan.column_parts(rel pg_class, is_rewritten boolean)
RETURNS SETOF trailspan.parts LANGUAGE plpgsql STABLE AS $$
DECLARE
  a record;
  head text := format('ALTER TABLE %s ', rel.oid::regclass);
  alone text := format('ALTER TABLE ONLY %s ', rel.oid::regclass);
  key text;
  change text;
  fact record;
  initial jsonb := '{}';
BEGIN
  FOR fact IN SELECT * FROM trailspan.outline(rel.oid) LOOP
    RETURN NEXT trailspan.part(fact.id, facts => fact.facts);
    IF fact.facts ->> 'initial' IS NOT NULL THEN
      initial := initial || jsonb_build_object(fact.facts ->> 'number', fact.facts ->> 'initial');
    END IF;
  END LOOP;
  FOR a IN
    SELECT attnum, quote_ident(attname) AS name, attinhcount > 0 AS is_inherited, attnotnull,
           attidentity, attgenerated <> '' AS is_generated, adbin, pg_get_expr(adbin, adrelid) AS value,
           format_type(atttypid, atttypmod) AS type, (atttypid, atttypmod, attcollation)::text AS version,
           trailspan.type_clause(atttypid, atttypmod, attcollation) AS declared,
           CASE attgenerated WHEN 's' THEN 'STORED' ELSE 'VIRTUAL' END AS keeping,
           col_description(attrelid, attnum) AS note
    FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attrelid = rel.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum
  LOOP
    key := 'column ' || a.attnum;
    change := format('ALTER COLUMN %s ', a.name);
    RETURN NEXT trailspan.part(key, 6, 'column ' || a.name, a.version,
      make => format('%sADD COLUMN %s %s', head, a.name, a.declared) || CASE
        WHEN a.is_generated THEN format(' GENERATED ALWAYS AS (%s) %s', a.value, a.keeping)
        WHEN NOT initial ? a.attnum::text THEN ''
        ELSE format(' DEFAULT %L; %s%sDROP DEFAULT', initial ->> a.attnum::text, head, change) END,
      remake => format('%s%sTYPE %s', head, change, a.declared) || CASE
        WHEN a.is_generated THEN '' WHEN is_rewritten THEN ' USING NULL'
        ELSE format(' USING %s::%s', a.name, a.type) END,
      unmake => head || 'DROP COLUMN ' || a.name, name => a.name,
      rename => ARRAY[head || 'RENAME COLUMN ', ' TO '], is_built_in => true,
      is_derived => a.is_inherited);
    IF a.is_generated THEN
      RETURN NEXT trailspan.part('expression ' || a.attnum, 8, 'the expression of ' || a.name,
        regexp_replace(a.adbin::text, ':location -?\d+', '', 'g'),
        remake => format('%s%sSET EXPRESSION AS (%s)', head, change, a.value),
        unmake => head || change || 'DROP EXPRESSION', parent => key, is_derived => a.is_inherited);
    ELSIF a.value IS NOT NULL THEN
      RETURN NEXT trailspan.part('default ' || a.attnum, 8, 'the default of ' || a.name, a.adbin::text,
        alone || change || 'SET DEFAULT ' || a.value, unmake => alone || change || 'DROP DEFAULT',
        parent => key);
    END IF;
    IF a.attnotnull THEN
      RETURN NEXT trailspan.part('not null ' || a.attnum, 8, 'NOT NULL on ' || a.name,
        make => head || change || 'SET NOT NULL', unmake => head || change || 'DROP NOT NULL',
        parent => key);
    END IF;
    IF a.attidentity <> '' AND NOT rel.relispartition THEN
      RETURN QUERY SELECT p.* FROM pg_depend,
        format('GENERATED %s', CASE a.attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END) AS kind,
        trailspan.part('identity ' || a.attnum, 9, 'the identity of ' || a.name, kind,
          format('%s%sADD %s AS IDENTITY (SEQUENCE NAME %s %s)', head, change, kind, objid::regclass,
                 trailspan.sequence_options(objid)),
          head || change || 'SET ' || kind, head || change || 'DROP IDENTITY', parent => key) p
      WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, rel.oid, a.attnum)
        AND (classid, deptype) = (refclassid, 'i');
    END IF;
    IF a.note IS NOT NULL THEN
      change := format('COMMENT ON COLUMN %s.%s IS ', rel.oid::regclass, a.name);
      RETURN NEXT trailspan.part('comment ' || a.attnum, 15, 'the comment on ' || a.name, a.note,
        change || quote_literal(a.note), unmake => change || 'NULL', parent => key, need => 'optional');
    END IF;
  END LOOP;
END
$$;

-- A target's rows may break a foreign key for a while, so checking them is a step of its own.
CREATE FUNCTION trailspan.constraint_parts(head text, rel oid, domain oid)
RETURNS SETOF trailspan.parts LANGUAGE plpgsql STABLE AS $$
DECLARE
  k record;
BEGIN
  FOR k IN
    SELECT c.oid, quote_ident(conname) AS name, contype, convalidated, pg_get_constraintdef(c.oid) AS def,
           conparentid <> 0 OR coninhcount > 0 AS is_derived,
           contype = 'f' AND convalidated AND NOT EXISTS (
             SELECT FROM pg_partitioned_table WHERE partrelid = rel) AS checks_later,
           (contype, conkey, confrelid, confkey, confupdtype, confdeltype, confmatchtype,
            confdelsetcols, condeferrable, condeferred, conbin)::text AS version
    FROM pg_constraint c LEFT JOIN pg_index ON indexrelid = conindid AND contype <> 'f'
    WHERE (conrelid, contypid) = (rel, domain) AND contype IN ('p', 'u', 'x', 'c', 'f')
      AND indisvalid IS NOT FALSE ORDER BY c.oid
  LOOP
    RETURN NEXT trailspan.part('constraint ' || k.oid, CASE k.contype WHEN 'f' THEN 12 ELSE 11 END,
      'constraint ' || k.name, k.version,
      format('%sADD CONSTRAINT %s %s%s', head, k.name, k.def, CASE WHEN k.checks_later THEN ' NOT VALID' END),
      unmake => head || 'DROP CONSTRAINT IF EXISTS ' || k.name, name => k.name,
      rename => ARRAY[head || 'RENAME CONSTRAINT ', ' TO '], is_derived => k.is_derived,
      parent => CASE WHEN k.contype <> 'f' THEN '' END,  -- or two tables could hold each other up
      need => CASE WHEN k.contype = 'f' AND NOT k.checks_later AND k.convalidated THEN 'check'
                   ELSE 'if_present' END);
    IF k.convalidated AND (k.contype = 'c' OR k.checks_later) THEN
      RETURN NEXT trailspan.part('validity ' || k.oid, 17, 'the validity of constraint ' || k.name,
        k.version, head || 'VALIDATE CONSTRAINT ' || k.name, need => 'check', is_derived => k.is_derived);
    END IF;
  END LOOP;
END
$$;

-- An index of a partitioned table counts once every partition has its own, and then takes those in.
CREATE FUNCTION trailspan.attached_parts(rel pg_class) RETURNS SETOF trailspan.parts
LANGUAGE plpgsql STABLE AS $$
DECLARE
  head text := format('ALTER TABLE %s ', rel.oid::regclass);
BEGIN
  RETURN QUERY SELECT p.* FROM pg_index JOIN pg_class i ON i.oid = indexrelid, trailspan.part(
    'index ' || i.oid, 11, format('index %I', relname),
    (indkey, indisunique, relam, indoption, indexprs, indpred, reloptions)::text,
    replace(pg_get_indexdef(i.oid), format(' ON ONLY %s USING ', rel.oid::regclass),
            format(' ON %s USING ', rel.oid::regclass)),
    unmake => format('DROP INDEX %s', i.oid::regclass), name => quote_ident(relname),
    rename => ARRAY[format('ALTER INDEX %s.', relnamespace::regnamespace), ' RENAME TO '],
    type => 'INDEX', need => 'if_present', is_derived => relispartition) p
  WHERE indrelid = rel.oid AND indisvalid AND NOT EXISTS (
    SELECT FROM pg_constraint WHERE (conrelid, conindid) = (rel.oid, i.oid) AND contype <> 'f');

  RETURN QUERY SELECT p.* FROM pg_trigger t, trailspan.part(
    'trigger ' || t.oid, 14, format('trigger %I', tgname), (to_jsonb(t) - 'tgname')::text,
    pg_get_triggerdef(t.oid) || CASE WHEN tgenabled = 'O' THEN '' ELSE format('; %s%s TRIGGER %I', head,
      CASE tgenabled WHEN 'D' THEN 'DISABLE' WHEN 'A' THEN 'ENABLE ALWAYS' ELSE 'ENABLE REPLICA' END,
      tgname) END,
    unmake => format('DROP TRIGGER %I ON %s', tgname, rel.oid::regclass), name => quote_ident(tgname),
    rename => ARRAY['ALTER TRIGGER ', format(' ON %s RENAME TO ', rel.oid::regclass)],
    type => 'TRIGGER', need => 'if_present', is_derived => tgparentid <> 0) p
  WHERE tgrelid = rel.oid AND NOT tgisinternal AND tgname !~ '^trailspan_(.*_fence$|version_)';

  RETURN QUERY SELECT p.* FROM pg_options_to_table(rel.reloptions), trailspan.part(
    'option ' || option_name, 15, 'option ' || option_name, option_value,
    format('%sSET (%I = %L)', head, option_name, option_value),
    unmake => format('%sRESET (%I)', head, option_name), need => 'if_present') p;

  RETURN QUERY SELECT p.* FROM (VALUES
    ('row security', rel.relrowsecurity OR rel.relforcerowsecurity),
    ('its tablespace', rel.reltablespace <> 0),
    ('its rows, while it is UNLOGGED', rel.relpersistence = 'u'),
    ('its rows; refresh it', rel.relkind = 'm'),
    ('the storage and statistics settings of its columns', EXISTS (
      SELECT FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
      WHERE attrelid = rel.oid AND attnum > 0
        AND (attstattarget >= 0 OR attstorage <> typstorage OR attcompression <> '' OR attoptions <> '{}')))
  ) AS others (what, applies), trailspan.part(what, 15, what, make => '', need => 'optional') p
  WHERE applies;
END
$$;

CREATE FUNCTION trailspan.table_parts(rel pg_class, is_rewritten boolean)
RETURNS SETOF trailspan.parts LANGUAGE plpgsql STABLE AS $$
DECLARE
  name text := rel.oid::regclass;
  bound text := pg_get_expr(rel.relpartbound, rel.oid);
  parents text := (SELECT string_agg(inhparent::regclass::text, ', ' ORDER BY inhseqno)
                   FROM pg_inherits WHERE inhrelid = rel.oid);
  columns text := (
    SELECT string_agg(format('%I %s', attname, trailspan.type_clause(atttypid, atttypmod, attcollation))
      || CASE WHEN attgenerated = '' THEN '' ELSE format(' GENERATED ALWAYS AS (%s) %s',
           pg_get_expr(adbin, adrelid), CASE attgenerated WHEN 's' THEN 'STORED' ELSE 'VIRTUAL' END) END,
      ', ' ORDER BY attnum)
    FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attrelid = rel.oid AND attnum > 0 AND NOT attisdropped AND attislocal);
BEGIN
  RETURN QUERY SELECT * FROM trailspan.whole(
    'pg_class', rel.oid, 'TABLE', 5, rel.relnamespace, rel.relname, rel.relowner,
    concat('CREATE TABLE ', name,
           CASE WHEN rel.relispartition THEN format(' PARTITION OF %s %s', parents, bound)
                ELSE concat(' (', columns, ')', ' INHERITS (' || parents || ')') END,
           ' PARTITION BY ' || pg_get_partkeydef(rel.oid)),
    belongs_to => nullif(trailspan.root_of(rel.oid), rel.oid));
  RETURN QUERY SELECT p.* FROM pg_inherits, trailspan.part(
    'parent ' || inhparent, 10, 'parent', is_built_in => true,
    make => CASE WHEN rel.relispartition
      THEN format('ALTER TABLE %s ATTACH PARTITION %s %s', inhparent::regclass, name, bound)
      ELSE format('ALTER TABLE %s INHERIT %s', name, inhparent::regclass) END,
    unmake => CASE WHEN rel.relispartition
      THEN format('ALTER TABLE %s DETACH PARTITION %s', inhparent::regclass, name)
      ELSE format('ALTER TABLE %s NO INHERIT %s', name, inhparent::regclass) END) p
  WHERE inhrelid = rel.oid;
  RETURN QUERY SELECT * FROM trailspan.column_parts(rel, is_rewritten);
  RETURN QUERY SELECT * FROM trailspan.constraint_parts(format('ALTER TABLE %s ', name), rel.oid, 0);
  RETURN QUERY SELECT * FROM trailspan.attached_parts(rel);
END
$$;

CREATE FUNCTION trailspan.view_parts(rel pg_class) RETURNS SETOF trailspan.parts
LANGUAGE plpgsql STABLE AS $$
DECLARE
  query text := format('%s AS %s', rel.oid::regclass, rtrim(pg_get_viewdef(rel.oid), ';'));
  -- Replacing a view takes its options away, unless they are given again.
  replacement text := 'CREATE OR REPLACE VIEW ' || query || coalesce(
    format('; ALTER VIEW %s SET (', rel.oid::regclass) || array_to_string(rel.reloptions, ', ') || ')', '');
BEGIN
  RETURN QUERY SELECT * FROM trailspan.whole(
    'pg_class', rel.oid, CASE rel.relkind WHEN 'v' THEN 'VIEW' ELSE 'MATERIALIZED VIEW' END, 13,
    rel.relnamespace, rel.relname, rel.relowner,
    CASE rel.relkind WHEN 'v' THEN 'CREATE VIEW ' || query
                     ELSE format('CREATE MATERIALIZED VIEW %s WITH NO DATA', query) END,
    (SELECT ev_action::text FROM pg_rewrite WHERE (ev_class, rulename) = (rel.oid, '_RETURN')),
    CASE rel.relkind WHEN 'v' THEN replacement ELSE '' END);
  RETURN QUERY SELECT p.* FROM pg_attribute, trailspan.part(
    'column ' || attnum, name => quote_ident(attname), what => format('column %I', attname),
    rename => ARRAY[format('ALTER TABLE %s RENAME COLUMN ', rel.oid::regclass), ' TO '],
    need => 'if_present') p
  WHERE attrelid = rel.oid AND attnum > 0;
  RETURN QUERY SELECT * FROM trailspan.attached_parts(rel);
END
$$;

CREATE FUNCTION trailspan.sequence_parts(rel pg_class) RETURNS SETOF trailspan.parts
LANGUAGE plpgsql STABLE AS $$
DECLARE
  name text := rel.oid::regclass;
  options text := (SELECT format('%s AS %s %s', name, seqtypid::regtype, trailspan.sequence_options(rel.oid))
                   FROM pg_sequence WHERE seqrelid = rel.oid);
  link record;
BEGIN
  SELECT refobjid, refobjsubid, deptype = 'i' AS is_identity, attname INTO link
  FROM pg_depend JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
  WHERE (classid, objid, refclassid) = ('pg_class'::regclass, rel.oid, classid) AND deptype IN ('a', 'i');
  RETURN QUERY SELECT * FROM trailspan.whole(
    'pg_class', rel.oid, 'SEQUENCE', 3, rel.relnamespace, rel.relname, rel.relowner,
    'CREATE SEQUENCE IF NOT EXISTS ' || options, belongs_to => link.refobjid,
    is_derived => link.is_identity IS TRUE);
  RETURN NEXT trailspan.part('options', 7, 'its options', substr(options, length(name) + 1),
    remake => 'ALTER SEQUENCE ' || options, need => 'if_present');
  IF NOT link.is_identity THEN
    RETURN NEXT trailspan.part('column', 15, 'the column that owns it', (link.refobjid, link.refobjsubid)::text,
      format('ALTER SEQUENCE %s OWNED BY %s.%I', name, link.refobjid::regclass, link.attname),
      unmake => format('ALTER SEQUENCE %s OWNED BY NONE', name), need => 'optional');
  END IF;
END
$$;

CREATE FUNCTION trailspan.type_parts(t pg_type) RETURNS SETOF trailspan.parts
LANGUAGE plpgsql STABLE AS $$
DECLARE
  name text := format('%s.%I', t.typnamespace::regnamespace, t.typname);
  head text := format('ALTER DOMAIN %s ', name);
  members text;
BEGIN
  IF t.typtype = 'e' THEN
    SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) INTO members
    FROM pg_enum WHERE enumtypid = t.oid;
    RETURN QUERY SELECT * FROM trailspan.whole('pg_type', t.oid, 'TYPE', 2, t.typnamespace, t.typname,
      t.typowner, format('CREATE TYPE %s AS ENUM (%s)', name, members));
    RETURN QUERY SELECT p.* FROM (
      SELECT oid, quote_literal(enumlabel),
             ' BEFORE ' || quote_literal(lead(enumlabel) OVER (ORDER BY enumsortorder))
      FROM pg_enum WHERE enumtypid = t.oid) AS labels (oid, label, place), trailspan.part(
      'label ' || labels.oid, 2, 'label ' || label, name => label, is_built_in => true, need => 'if_present',
      make => format('ALTER TYPE %s ADD VALUE IF NOT EXISTS %s%s', name, label, place),
      rename => ARRAY[format('ALTER TYPE %s RENAME VALUE ', name), ' TO ']) p;
  ELSIF t.typtype = 'd' THEN
    RETURN QUERY SELECT * FROM trailspan.whole('pg_type', t.oid, 'DOMAIN', 2, t.typnamespace, t.typname,
      t.typowner, format('CREATE DOMAIN %s AS %s', name,
                         trailspan.type_clause(t.typbasetype, t.typtypmod, t.typcollation)));
    RETURN QUERY SELECT p.* FROM (VALUES
      ('DEFAULT', t.typdefaultbin::text, 'DEFAULT ' || pg_get_expr(t.typdefaultbin, 0)),
      ('NOT NULL', '', CASE WHEN t.typnotnull THEN 'NOT NULL' END)) AS rules (rule, version, clause),
      trailspan.part(rule, 8, rule, version, head || 'SET ' || clause, unmake => head || 'DROP ' || rule,
                     need => 'if_present') p
    WHERE clause IS NOT NULL;
    RETURN QUERY SELECT * FROM trailspan.constraint_parts(head, 0, t.oid);
  ELSIF EXISTS (SELECT FROM pg_class WHERE oid = t.typrelid AND relkind = 'c') THEN
    RETURN QUERY SELECT w.* FROM (
      SELECT string_agg(format('%I %s', attname, trailspan.type_clause(atttypid, atttypmod, attcollation)),
                        ', ' ORDER BY attnum),
             coalesce(string_agg((attname, atttypid, atttypmod)::text, '' ORDER BY attnum), '')
      FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped) AS a (list, version),
      trailspan.whole('pg_type', t.oid, 'TYPE', 2, t.typnamespace, t.typname, t.typowner,
                      format('CREATE TYPE %s AS (%s)', name, list), version, '') w;
  END IF;
END
$$;

-- None for an object that is gone, is not the application's own, or is of a kind that we do not know.
-- A replicat makes, renames and drops schemas by itself.
CREATE FUNCTION trailspan.parts_of(catalog regclass, subject oid, is_rewritten boolean)
RETURNS SETOF trailspan.parts LANGUAGE plpgsql STABLE
SET DateStyle = 'ISO, YMD' SET TimeZone = 'UTC' SET IntervalStyle = 'postgres'
SET extra_float_digits = 3 SET quote_all_identifiers = off SET standard_conforming_strings = on
SET lc_monetary = 'C' SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  rel pg_class;
BEGIN
  IF EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (catalog, subject, 'e')) THEN RETURN; END IF;
  CASE catalog::text
  WHEN 'pg_class' THEN
    SELECT c.* INTO rel FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE c.oid = subject AND trailspan.is_user_schema(nspname);
    IF rel.relkind IN ('r', 'p') THEN RETURN QUERY SELECT * FROM trailspan.table_parts(rel, is_rewritten);
    ELSIF rel.relkind IN ('v', 'm') THEN RETURN QUERY SELECT * FROM trailspan.view_parts(rel);
    ELSIF rel.relkind = 'S' THEN RETURN QUERY SELECT * FROM trailspan.sequence_parts(rel);
    END IF;
  WHEN 'pg_type' THEN
    RETURN QUERY SELECT p.* FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace, trailspan.type_parts(t) p
    WHERE t.oid = subject AND trailspan.is_user_schema(nspname);
  WHEN 'pg_proc' THEN
    RETURN QUERY SELECT p.* FROM (
      SELECT f.*, pg_get_functiondef(f.oid) AS definition,
             (to_jsonb(f) - ARRAY['proname', 'pronamespace', 'proowner', 'proacl'])::text AS version
      FROM pg_proc f JOIN pg_namespace n ON n.oid = pronamespace
      WHERE f.oid = subject AND prokind IN ('f', 'p') AND trailspan.is_user_schema(nspname) OFFSET 0) f,
      trailspan.whole(catalog, subject, CASE prokind WHEN 'f' THEN 'FUNCTION' ELSE 'PROCEDURE' END, 4,
        pronamespace, proname, proowner, definition, version, definition,
        format('(%s)', oidvectortypes(proargtypes)), runs_as_owner => prosecdef) p;
  WHEN 'pg_namespace' THEN
    RETURN QUERY SELECT p.* FROM pg_namespace, trailspan.part('', facts => jsonb_build_object(
      'type', 'SCHEMA', 'name', jsonb_build_array(nspname, ''), 'arguments', '')) p
    WHERE oid = subject AND trailspan.is_user_schema(nspname);
  WHEN 'pg_extension' THEN
    RETURN QUERY SELECT p.* FROM pg_extension, trailspan.part('', 1, 'its definition',
      (extversion, extnamespace)::text,
      format('CREATE EXTENSION IF NOT EXISTS %I SCHEMA %s', extname, extnamespace::regnamespace), '',
      format('DROP EXTENSION IF EXISTS %I', extname), need => 'optional', facts => jsonb_build_object(
        'type', 'EXTENSION', 'name', jsonb_build_array('', extname), 'arguments', '')) p
    WHERE oid = subject;
  ELSE NULL;
  END CASE;
END
$$;
