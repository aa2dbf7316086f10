// Turns a tool's JSON Schema into fields, and what was typed there into arguments. The schema may be any JSON at all.

/** Objects below this depth are typed as JSON. The limit also ends a schema that refers to itself. */
const deepest = 2;

/**
 * @param {unknown} value
 * @returns {Record<string, unknown>}
 */
export function asObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? { ...value } : {};
}

/**
 * @param {unknown} value
 * @returns {unknown[]}
 */
export function asList(value) {
  return Array.isArray(value) ? value : [];
}

/** @param {unknown} value */
export function asText(value) {
  return typeof value === "string" ? value : "";
}

/**
 * Sees through "this or null", and through a reference within the schema.
 * @param {unknown} value
 * @param {unknown} root
 */
function simplified(value, root) {
  let schema = asObject(value);
  const ways = asList(schema.anyOf ?? schema.oneOf).filter((way) => asObject(way).type !== "null");
  if (ways.length === 1) schema = { ...asObject(ways[0]), ...schema };
  const [start, ...keys] = asText(schema.$ref).split("/");
  if (start === "#") schema = { ...asObject(keys.reduce((parent, key) => asObject(parent)[key], root)), ...schema };
  const types = asList(schema.type).filter((type) => type !== "null");
  return types.length === 1 ? { ...schema, type: types[0] } : schema;
}

/**
 * @param {unknown} schema
 * @param {unknown} root
 * @param {string[]} path
 * @returns {Field[]}
 */
export function fieldsOf(schema, root = schema, path = []) {
  const { properties, required } = simplified(schema, root);
  return Object.entries(asObject(properties)).map(([name, value]) => {
    const property = simplified(value, root);
    const fields = path.length < deepest ? fieldsOf(property, root, [...path, name]) : [];
    const choices = property.type === "boolean" ? [true, false] : asList(property.enum);
    return {
      name,
      id: JSON.stringify([...path, name]),
      kind: fields.length > 0 ? "object" : choices.length > 0 ? "choice" : kindOf(property, root),
      description: asText(property.description),
      required: asList(required).includes(name),
      fallback: property.default ?? undefined,
      choices,
      fields,
    };
  });
}

/**
 * @param {Record<string, unknown>} property
 * @param {unknown} root
 * @returns {Field["kind"]}
 */
function kindOf({ type, items }, root) {
  if (type === "string" || type === "number" || type === "integer") return type;
  return type === "array" && simplified(items, root).type === "string" ? "lines" : "json";
}

/**
 * Spells the arguments as JSON text. Numbers stay as they were typed, since parsing would round a large one.
 * @param {Field[]} fields
 * @param {Map<string, string>} values
 * @returns {string}
 */
export function argumentsOf(fields, values) {
  const members = fields.flatMap((field) => {
    const value = spelled(field, values);
    return value ? `${JSON.stringify(field.name)}: ${value}` : [];
  });
  return `{${members.join(", ")}}`;
}

/**
 * @param {Field} field
 * @param {Map<string, string>} values
 */
function spelled(field, values) {
  if (field.kind === "object") {
    const object = argumentsOf(field.fields, values);
    return object === "{}" && !field.required ? "" : object;
  }
  const text = values.get(field.id) ?? "";
  if (text && field.kind === "string") return JSON.stringify(text);
  if (text && field.kind === "lines") return JSON.stringify(text.split("\n").filter(Boolean));
  return text.trim();
}
