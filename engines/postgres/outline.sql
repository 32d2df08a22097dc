-- The facts of an outline of the table $1, each under an id that lasts as long as what it tells of.
-- A snapshot runs this as it is, and a source keeps it as the function trailspan.outline.

-- A literal is a number, a truth value, or a quoted text with a cast. The initial value is that of
-- the rows that are older than the column.
SELECT 'fact of column ' || attnum, jsonb_build_object(
  'kind', 'column', 'number', attnum, 'name', attname, 'type', atttypid::bigint,
  'modifier', atttypmod, 'nullable', NOT attnotnull,
  'withheld', attgenerated = 'v'
              OR attgenerated = 's' AND current_setting('server_version_num')::int < 180000,
  'digits', information_schema._pg_numeric_precision(atttypid, atttypmod),
  'scale', information_schema._pg_numeric_scale(atttypid, atttypmod),
  'default', expression, 'is_now', expression IN ('now()', 'CURRENT_TIMESTAMP'),
  'literal', coalesce(
    substring(expression FROM '^[0-9.]+$'),
    CASE expression WHEN 'true' THEN '1' WHEN 'false' THEN '0' END,
    replace(substring(expression FROM '^''((?:[^'']|'''')*)''::[^''|+*/-]+$'), '''''', '''')),
  'is_counter', attnotnull AND atttypid::regtype IN ('int2', 'int4', 'int8')
                AND (attidentity <> '' OR expression ~ '^nextval\(.*::regclass\)$'),
  'initial', (
    SELECT array_to_string(m.attmissingval, '') FROM pg_attribute m
    WHERE m.atthasmissing AND m.attname = a.attname AND m.attrelid = ANY ($1 || ARRAY(
      SELECT relid::oid FROM pg_partitioned_table, pg_partition_tree(partrelid) WHERE partrelid = $1))
    LIMIT 1))
FROM pg_attribute a LEFT JOIN pg_attrdef ON (adrelid, adnum, attgenerated) = (attrelid, attnum, ''),
     pg_get_expr(adbin, adrelid) AS expression
WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped

-- An order or collation of its own is no reason to leave an index out.
UNION ALL
SELECT 'fact of index ' || indexrelid, jsonb_build_object(
  'kind', CASE WHEN indisprimary AND indimmediate THEN 'key'
               WHEN indpred IS NULL AND indexprs IS NULL AND indimmediate AND NOT indisexclusion
                    AND relam = (SELECT oid FROM pg_am WHERE amname = 'btree') THEN 'index'
               ELSE 'other' END,
  'name', CASE WHEN indisunique OR indisexclusion THEN 'unique index ' ELSE 'index ' END || relname,
  'is_unique', indisunique,
  'columns', (indkey::int2[])[0:indnkeyatts - 1])
FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = $1 AND indisvalid

UNION ALL
SELECT 'fact of constraint ' || k.oid, jsonb_build_object(
  'kind', 'foreign key', 'name', conname, 'columns', conkey,
  'parent', jsonb_build_array(nspname, relname), 'on_update', confupdtype, 'on_delete', confdeltype,
  'parent_columns', ARRAY(
    SELECT attname FROM unnest(confkey) WITH ORDINALITY AS wanted (number, place)
    JOIN pg_attribute ON (attrelid, attnum) = (confrelid, number) ORDER BY place))
FROM pg_constraint k JOIN pg_class c ON c.oid = confrelid JOIN pg_namespace n ON n.oid = relnamespace
WHERE conrelid = $1 AND contype = 'f' AND conparentid = 0

UNION ALL
SELECT 'fact of ' || name, jsonb_build_object('kind', 'other', 'name', name) FROM (
  SELECT 'check ' || conname FROM pg_constraint WHERE conrelid = $1 AND contype = 'c'
  UNION SELECT 'trigger ' || tgname FROM pg_trigger
        WHERE tgrelid = $1 AND NOT tgisinternal AND tgname !~ '^trailspan_(.*_fence$|version_)'
  UNION SELECT 'policy ' || polname FROM pg_policy WHERE polrelid = $1
  UNION SELECT 'partitioning' FROM pg_partitioned_table WHERE partrelid = $1
  UNION SELECT 'view or rule ' || ev_class::regclass FROM pg_depend JOIN pg_rewrite r ON r.oid = objid
        WHERE (classid, refclassid, refobjid) = ('pg_rewrite'::regclass, 'pg_class'::regclass, $1)
) AS others (name)
