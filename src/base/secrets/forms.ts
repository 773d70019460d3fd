/** Shorter pieces of base64 would turn up by chance. */
const SHORTEST_BASE64 = 7;
/** `base64` ends its lines after 76 characters, and `openssl base64` after 64. */
const BASE64_LINES = [/.{76}/g, /.{64}/g];

/** Returns the forms in which shells, Python, JSON, HTML and HTTP write a secret. */
export function formsOf(secret: string): Set<string> {
  const json = JSON.stringify(secret).slice(1, -1);
  return new Set([
    secret,
    secret.trimEnd(),
    // A page shows any run of spaces as one.
    secret.replace(/\s+/g, ' '),
    ...secret.split(/\r?\n/).filter((line) => line.length >= 16 || /^(?=.*[\d=+])[\w+/=]{8,}$/.test(line)),
    ...base64Forms(secret),
    ...(/^[\w.-]*$/.test(secret)
      ? []
      : [...jsonForms(json), ...shellForms(secret), ...escapedForms(secret), ...webForms(secret)]),
  ]);
}

function jsonForms(json: string): string[] {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return [json, json.replaceAll('/', '\\/'), json.replace(/[^ -~]/g, escaped), json.replace(/[<>&]/g, escaped)];
}

/** Returns the secret as `declare -p`, `set -x` and `printf %q` quote it. */
function shellForms(secret: string): string[] {
  const controls: Record<string, string> = { '\n': '\\n', '\t': '\\t', '\r': '\\r' };
  return [
    secret.replace(/["$`\\]/g, '\\$&'),
    secret.replaceAll("'", "'\\''"),
    secret.replace(/^[#~]|[ !"$&'()*,;<>?[\\\]^`{|}]/g, '\\$&'),
    secret.replace(/[\n\t\r'\\]/g, (character) => controls[character] ?? `\\${character}`),
  ];
}

/** Escapes text beyond ASCII as Python's `repr` of bytes and its `ascii` do, and as bash does in the C locale. */
function escapedForms(secret: string): string[] {
  const digits = (character: string, base: number, width: number): string =>
    (character.codePointAt(0) ?? 0).toString(base).padStart(width, '0');
  const python = (character: string): string =>
    character.length > 1
      ? `\\U${digits(character, 16, 8)}`
      : character > '\xff'
        ? `\\u${digits(character, 16, 4)}`
        : `\\x${digits(character, 16, 2)}`;
  const text = secret.replaceAll('\\', '\\\\');
  const beyond = /[^ -~]/gu;
  return [text, text.replaceAll("'", "\\'")].flatMap((quoted) => {
    const bytes = Buffer.from(quoted).toString('latin1');
    return [
      quoted.replace(beyond, python),
      bytes.replace(beyond, python),
      bytes.replace(beyond, (byte) => `\\${digits(byte, 8, 3)}`),
    ];
  });
}

function webForms(secret: string): string[] {
  const entities: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };
  const html = secret.replace(/[&<>"']/g, (character) => entities[character] as string);
  if (/\p{Surrogate}/u.test(secret)) return [html];
  const loose = encodeURIComponent(secret);
  const strict = loose.replace(/[!'()*]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);
  const encoded = [loose, strict, encodeURI(secret), new URLSearchParams({ _: secret }).toString().slice(2)]
    .flatMap((form) => [form, form.replaceAll('%20', '+')])
    .flatMap((form) => [form, form.replace(/%[\dA-F]{2}/g, (code) => code.toLowerCase())]);
  return [html, ...encoded];
}

/** Inside a longer text, such as `user:password`, a value's base64 depends on which of three places it starts at. */
function base64Forms(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const whole = bytes.toString('base64');
  const inner = [0, 1, 2].map((lead) =>
    Buffer.concat([Buffer.alloc(lead), bytes])
      .toString('base64')
      .slice(Math.ceil((lead * 4) / 3), Math.floor(((lead + bytes.length) * 4) / 3)),
  );
  const lines = BASE64_LINES.flatMap((line) => [...(whole.match(line) ?? []), whole.replace(line, '')]);
  return [...inner, ...lines]
    .filter((form) => form.length >= SHORTEST_BASE64)
    .flatMap((form) => [form, form.replaceAll('+', '-').replaceAll('/', '_')]);
}
