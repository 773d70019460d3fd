import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { writing } from '../../base/files.ts';
import { PACKAGE_ROOT } from '../../base/installation.ts';
import type { Variables } from '../../base/settings.ts';
import { shellQuote } from '../../base/text.ts';
import { CONFIG_NAME } from './config.ts';
import type { Home } from './locate.ts';

const GIT_FILES = {
  '.gitignore': 'logs/\n',
  '.gitattributes': '# Branches only append to these, so a merge keeps the lines of both.\nruns/*.jsonl merge=union\n',
};

const ASKS_THE_SERVER = `source "$WARDEN_LIB/api.sh"

warden_http GET /
# Many apps send a guest on to another of their pages.
next=$(warden_header location 2>/dev/null || true)
if [[ $next == /[!/]* || $next == "$SERVER_URL"/* ]]; then warden_http GET "$SERVER_URL\${next#"$SERVER_URL"}"; fi
warden_match "the server answers without an error" '^[234]' "$(warden_status)"`;

export function planText(frontMatter: string, title: string, code: string): string {
  return `${frontMatter}\n\n# ${title}\n\n\`\`\`bash\nset -uo pipefail\n${code}\n\`\`\`\n`;
}

/** Returns the first plan of a home, keyed by its path. A plan that asks for the server tries the whole config. */
export function firstPlan(hasServer: boolean): Record<string, string> {
  const [tier, title, code] = hasServer
    ? ['needs-server', 'The server answers', ASKS_THE_SERVER]
    : [
        'hermetic',
        'The plan runs in the project root',
        'warden_check "starts in the project root" test "$PWD" -ef "$PROJECT_ROOT"',
      ];
  return { 'plans/01-smoke.md': planText(`---\ntier: ${tier}\nrequires: []\n---`, title, code) };
}

/** Writes the files that a new home lacks, and returns their paths. `settings` go at the top of its config. */
export function scaffoldHome(home: Home, settings: string): string[] {
  const project = basename(home.root).replace(/[^\w.-]+/g, '-') || 'project';
  return writeMissing(home.dir, {
    [CONFIG_NAME]: `# Bash, sourced once before each run. Everything it sets reaches the plans.

${settings}# This machine's secrets, outside the checkout.
WARDEN_SECRETS_FILE="\${WARDEN_SECRETS_FILE:-$HOME/.config/${project}/warden-secrets.sh}"

# Folders of plans/, in the order that a run with no selector takes them.
WARDEN_PHASES=()

# Commands that run before the plans. A failure warns, or under --strict ends the run.
PREFLIGHT=()
`,
    'env/ci-env.template.sh': `# With the secrets, this makes $WARDEN_ENV_FILE, which plans source. For example:
# export SERVER_URL="\${SERVER_URL:-http://127.0.0.1:3000}"
`,
    'env/secrets.local.example.sh': `# The names of the secrets that plans need, with no values. For example:
# export OPENROUTER_API_KEY=''
`,
    'runs/.gitkeep': '',
    ...GIT_FILES,
  });
}

/** Copies the package's own home, set to run with no database, key or network. */
export function scaffoldDemo(dir: string, judge: Variables): void {
  for (const folder of ['plans', 'env', 'fixtures'])
    cpSync(join(PACKAGE_ROOT, folder), join(dir, folder), { recursive: true });
  writeMissing(dir, {
    ...GIT_FILES,
    '.gitignore': `${GIT_FILES['.gitignore']}db/\ndb.lock\n`,
    [CONFIG_NAME]: `# The demo's settings. To go live, delete this file and set DATABASE_URL and WARDEN_SEED_DUMP.

# An embedded Postgres in db/, which sets DATABASE_URL for the commands that need it.
unset DATABASE_URL
WARDEN_EMBEDDED_DB="$WARDEN_DIR/db"
WARDEN_SEED_DUMP="$WARDEN_DIR/fixtures/demo-corpus.sql"

# The judge runs on this machine, so no secret is read. 'lexical' is a token-overlap baseline.
${Object.entries(judge)
  .map(([name, value = '']) => `${name}=${shellQuote(value)}`)
  .join('\n')}
WARDEN_SECRETS_FILE="$WARDEN_DIR/env/secrets.local.example.sh"
unset OPENROUTER_API_KEY WARDEN_NLI_API_KEY

# Measure the whole corpus, and replace the floor each time. A real floor should stay as it is.
WARDEN_CR25_MAX_DECLS=all
WARDEN_CR25_MAX_CITATIONS=all
WARDEN_CR25_REBIND=1
`,
  });
}

export function writeMissing(dir: string, files: Record<string, string>): string[] {
  return Object.entries(files).flatMap(([name, text]) => {
    const path = join(dir, name);
    if (existsSync(path)) return [];
    writing(path, () => {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text, { flag: 'wx' });
    });
    return [path];
  });
}
