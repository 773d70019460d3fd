// Cases in the shape of SCALING, for taking in a project.

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { seededRandom } from '../src/base/stats/random.ts';
import { plan } from '../test/support/files.ts';
import { folder, warden } from './harness.ts';
import { checkout, times, words } from './inputs.ts';
import { inEachWay } from './ways.ts';

const COUNTERS = `#!/usr/bin/env bash
set -u; PASS=0; FAIL=0; work=$(mktemp -d); trap 'rm -r "$work"' EXIT
pass() { PASS=$((PASS + 1)); echo "ok: $1"; }
fail() { FAIL=$((FAIL + 1)); echo "not ok: $1"; }`;

/** Makes a folder of old plans. Each has ten sections, which write a file and check it twice. */
function oldPlans(count) {
  const random = seededRandom(count);
  const section = (n, name = words(random, 4)) => `## ${name}\n\n${words(random, 40)}\n\n\`\`\`bash
echo '${name}' >"$work/${n}"
if grep -q '${name}' "$work/${n}"; then pass "${n} is written"; else fail "${n} is lost"; fi
[ -s "$work/${n}" ] && pass "${n} has text" || fail "${n} has text"\n\`\`\`\n\n`;
  const text = () =>
    `\`\`\`bash\n${COUNTERS}\n\`\`\`\n\n${times(10, (n) => section(n)).join('')}\`\`\`bash\nexit "$FAIL"\n\`\`\`\n`;
  return folder(Object.fromEntries(times(count, (n) => [`uat/${n}.md`, text()])));
}

const anew = (args, cwd, gives) =>
  warden(args, { cwd, gives, before: () => rmSync(join(cwd, '.warden'), { recursive: true, force: true }) });

export const INTAKE_SCALING = [
  ['Intake: `init`', 'files', 10_000, (size) => anew('init', checkout(size), /npm run start/)],
  [
    'Intake: 20 sealed plans that change a checkout',
    'files',
    10_000,
    (size) => {
      const plans = times(20, (n) => [`.warden/plans/${n}.md`, plan(`warden_check a rm -r src/${n}`)]);
      return warden('run --isolate', { cwd: checkout(size, Object.fromEntries(plans)), gives: /20 passed, 0 failed/ });
    },
  ],
  ['Intake: `adopt`', 'plans', 50, (size) => anew('adopt uat', oldPlans(size), new RegExp(`Copied ${size} plans`))],
  ...inEachWay([
    [
      '`run --jobs 2` of adopted plans',
      'plans',
      50,
      async (size, way) => {
        const cwd = oldPlans(size);
        await warden('adopt uat', { cwd })();
        return warden(`run --jobs 2 ${way.WARDEN_ISOLATE ? '--isolate' : '--no-isolate'}`, {
          cwd,
          env: way,
          gives: new RegExp(`Total: ${size * 20} passed, 0 failed`),
        });
      },
    ],
    [
      '`warden_load_env`',
      'lines',
      200,
      (size, env) => {
        const cwd = folder({
          '.env': times(size, (n) => `NAME_${n}${n % 10 ? '' : '_KEY'}="value ${n} of \${HOME}"\n`).join(''),
          'plans/a.md': plan('source "$WARDEN_LIB/env.sh"; warden_load_env; warden_contains a value "$NAME_7"'),
        });
        return warden('run', { cwd, env, gives: /1 passed, 0 failed/ });
      },
    ],
  ]),
];
