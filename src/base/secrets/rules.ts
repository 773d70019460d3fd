import { unescape as percentDecoded } from 'node:querystring';
import type { Variables } from '../settings.ts';

/** Every secret's name has one of these. shell/probes-secrets.sh has the same list. */
export const HINT_OF_SECRET: RegExp = /key|token|secret|pass|pwd|credential|jwt|cookie|bearer|authorization/i;

const LAST_WORD =
  /(^|_)((api|access|private)?key|pass|passwd|passphrase|pwd|credentials?|jwt|cookies?|bearer|authorization)_?\d*$|(token|secret)\d*$/;
const ANY_WORD = /(^|_)(token|secret|jwt)_/;
/** Such a suffix only says whose secret it is, as in `STRIPE_KEY_LIVE`. */
const OWNER = /_(live|test|prod|production|staging|dev|admin|root)$/;
/** `TOKEN_URL` says where a token is, and holds none. */
const DESCRIBES =
  /_(url|uri|endpoint|path|file|dir|env|name|field|header|type|id|count|len|length|ttl|status|code|issuer|audience|algorithm|alg|expiry|expires_in)$/;
const ORDINARY = /^(key|Key|PWD|pwd|WARDEN_(PASS|NOT_SECRET|AUTH_\w+_FIELD))$/;
const OWN_SETTING = /^WARDEN_(NLI_|CR2[45]_|AUTH_|SEED_|SERVER_LOG|TIMEOUT|SECRETS_FILE|ALLOW_WIPE|EMBEDDED_DB)/;
const OWN_SECRET = /^WARDEN_(NLI_API_KEY|AUTH_(TOKEN|BASIC|PASSWORD))$/;
/** This is looser than the pattern in credentials.ts, since a variable's password may hold a raw `/` or `#`. */
const URL_WITH_PASSWORD = /:\/\/([^\s/:@]*):(?!\d+[/?#])(\S+)@/;
/** Matches secrets by their `NAME=value`: a Stripe key, a `_PW`, the key in a DSN, and the end of a webhook's URL. */
const KNOWN_SECRET =
  /^\w+=([sr]k_(?:live|test)_\w+)$|^\w+_PW=(.+)|^\w*DSN=https?:\/\/([^@/:]+)@|^\w*WEBHOOK\w*=https:\/\/.*\/([\w-]{20,})$/;
/** Apart from its password, such a URL only says where a service is. */
const SERVICE_URL = /^(postgres(ql)?|postgis|pgsql|ecto|mysql|rediss?|mongodb|amqps?)(\+\w+)?:\/\/[^?]*$/;

/** Masking these would blank out ordinary words and protect nothing. */
const COMMON_WORDS = new Set(
  `postgres postgresql password changeme secret localhost 127.0.0.1 0.0.0.0 default example testing development
   production staging enabled disabled public require`.split(/\s+/),
);

export function isWeak(value: string): boolean {
  return value.trim().length < 4 || /^([A-Za-z]{4,5}|\d{4,5})$/.test(value) || COMMON_WORDS.has(value.toLowerCase());
}

/** Says which variables hold secrets. */
export class SecretRules {
  private readonly exempt: RegExp;

  /** `notSecret` holds the globs of `WARDEN_NOT_SECRET`. */
  constructor(readonly notSecret: readonly string[] = []) {
    this.exempt = new RegExp(`^(${notSecret.map(globPattern).join('|')})$`);
  }

  isSecretName(name: string): boolean {
    if (OWN_SECRET.test(name)) return true;
    if (!HINT_OF_SECRET.test(name) || ORDINARY.test(name) || this.exempt.test(name)) return false;
    const words = name.replace(/([a-z\d])([A-Z])/g, '$1_$2').toLowerCase();
    return (
      words.includes('password') ||
      LAST_WORD.test(words.replace(OWNER, '')) ||
      (ANY_WORD.test(words) && !DESCRIBES.test(words))
    );
  }

  /** Returns what to mask of an array's item, which is a secret by the array's name or by its own key. */
  secretsOfItem(name: string, key: string, value: string): string[] {
    return this.secretsOf(this.isSecretName(key) && !this.exempt.test(name) ? key : name, value);
  }

  /** Returns what to mask of one variable. In the secrets file any name counts, unless it is that of a setting. */
  secretsOf(name: string, value: string, fromSecretsFile: boolean = false): string[] {
    const [, user, password] = URL_WITH_PASSWORD.exec(value) ?? [];
    const found: string[] = [];
    if (password) {
      found.push(`://${user}:${password}@`);
      // A password that repeats the user's name is as weak as a common word.
      if (password !== user) found.push(password, percentDecoded(password));
    }
    if (!this.exempt.test(name)) found.push(...(KNOWN_SECRET.exec(`${name}=${value}`)?.slice(1).filter(Boolean) ?? []));
    const isSetting = OWN_SETTING.test(name) || this.exempt.test(name) || (password && SERVICE_URL.test(value));
    if (this.isSecretName(name) || (fromSecretsFile && !isSetting)) found.push(value);
    return found;
  }

  secretsIn(variables: Variables, secretsFileNames: ReadonlySet<string> = new Set()): string[] {
    return Object.entries(variables).flatMap(([name, value]) =>
      value ? this.secretsOf(name, value, secretsFileNames.has(name)) : [],
    );
  }

  /** Returns the secrets that a script assigns as literal text. */
  literalSecrets(assignments: readonly { name?: string; text: string; isLiteral: boolean }[]): string[] {
    return assignments.flatMap(({ name, text, isLiteral }) => (name && isLiteral ? this.secretsOf(name, text) : []));
  }

  /** Returns the secrets in the lines of `set -x`, which prints an assignment before any probe can see it. */
  secretsInTrace(output: string): string[] {
    const traced = output.matchAll(
      /^\++ (?:(?:export |local )?(?:(\w+)|\w+\[(\w+)\])=|warden_(?:signin \S+|secret) )(?:'([^']*)'|(\S+))/gm,
    );
    return Array.from(traced).flatMap(([, variable, key, quoted, bare]) =>
      this.secretsOf(variable ?? key ?? 'PASSWORD', quoted ?? bare ?? ''),
    );
  }
}

/** Returns the secrets of an environment by the default rules, for use before a config has exempted any name. */
export function secretsIn(variables: Variables, secretsFileNames?: ReadonlySet<string>): string[] {
  return new SecretRules().secretsIn(variables, secretsFileNames);
}

function globPattern(glob: string): string {
  return glob.replace(/\[(!?)([\w-]+)\]|./gs, (part, not: string, members?: string) => {
    if (members) return `[${not && '^'}${members}]`;
    return part === '*' ? '.*' : part === '?' ? '.' : RegExp.escape(part);
  });
}
