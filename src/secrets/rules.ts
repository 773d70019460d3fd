import { unescape as percentDecoded } from 'node:querystring';
import type { Variables } from '../base/settings.ts';

const SECRET_NAME = /_(KEY|TOKEN|SECRET)$|PASSWORD/i;
const OWN_SETTING = /^WARDEN_(NLI_|CR2[45]_|AUTH_|SEED_|SERVER_LOG|TIMEOUT|SECRETS_FILE|ALLOW_WIPE|EMBEDDED_DB)/;
const OWN_SECRET = /^WARDEN_(NLI_API_KEY|AUTH_(TOKEN|BASIC|PASSWORD))$/;
/** Looser than the masker's pattern for any text, since a variable's password may hold a raw `/` or `#`. */
const URL_WITH_PASSWORD = /:\/\/([^\s/:@]*):(?!\d+[/?#])(\S+)@/;
/** Apart from its password, such a URL only says where a service is. */
const SERVICE_URL = /^(postgres(ql)?|mysql|rediss?|mongodb|amqps?)(\+\w+)?:\/\/[^?]*$/;

/** Masking these would blank out ordinary words and protect nothing. */
const COMMON_WORDS = new Set(
  `postgres postgresql password changeme secret localhost 127.0.0.1 0.0.0.0 default example testing development
   production staging enabled disabled public require`.split(/\s+/),
);

export function isWeak(value: string): boolean {
  return value.trim().length < 4 || /^([A-Za-z]{4,5}|\d{4,5})$/.test(value) || COMMON_WORDS.has(value.toLowerCase());
}

function hasSecretName(name: string): boolean {
  return OWN_SECRET.test(name) || (SECRET_NAME.test(name) && !/^WARDEN_AUTH_\w+_FIELD$/.test(name));
}

/** What to mask of one variable. Every value in the secrets file counts, whatever its name. */
export function secretsOf(name: string, value: string, fromSecretsFile: boolean = false): string[] {
  const [, user, password] = URL_WITH_PASSWORD.exec(value) ?? [];
  const found: string[] = [];
  if (password) {
    found.push(`://${user}:${password}@`);
    // A password that repeats the user's name is as weak as a common word.
    if (password !== user) found.push(password, percentDecoded(password));
  }
  const isWhollySecret =
    hasSecretName(name) || (fromSecretsFile && !OWN_SETTING.test(name) && !(password && SERVICE_URL.test(value)));
  if (isWhollySecret) found.push(value);
  return found;
}

export function secretsIn(variables: Variables, secretsFileNames: ReadonlySet<string> = new Set()): string[] {
  return Object.entries(variables).flatMap(([name, value]) =>
    value ? secretsOf(name, value, secretsFileNames.has(name)) : [],
  );
}

/** The variables with the names of secrets that a script sets itself. */
export function secretNamesSetBy(script: string): string[] {
  // Most scripts are spared the slower search.
  if (!/_KEY|_TOKEN|_SECRET|PASSWORD/.test(script)) return [];
  const assigned = script.matchAll(/(?<![\w$-])([A-Z_][A-Z0-9_]*):?=|\bread\s+(?:-\w+\s+)*([A-Z_][A-Z0-9_]*)/g);
  return [...new Set(Array.from(assigned, (match) => match[1] ?? match[2] ?? ''))].filter(hasSecretName);
}

/** The secrets in the lines of `set -x`, which prints a command before anything else can know of it. */
export function secretsInTrace(output: string): string[] {
  const traced = output.matchAll(
    /^\++ (?:(?:export |local )?([A-Z_][A-Z0-9_]*)=|warden_signin \S+ )(?:'([^']*)'|(\S+))/gm,
  );
  return Array.from(traced).flatMap(([, name = 'PASSWORD', quoted, bare]) => secretsOf(name, quoted ?? bare ?? ''));
}
