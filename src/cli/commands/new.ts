import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { EXIT, UserError } from '../../base/errors.ts';
import { displayPath, isInside } from '../../base/files.ts';
import { didYouMean } from '../../base/nearest.ts';
import { oneLine } from '../../base/text.ts';
import { requireHome } from '../../project/home/locate.ts';
import { planText } from '../../project/home/scaffold.ts';
import { discoverPlans } from '../../project/plans/discover.ts';
import { carries, formatFrontMatter, isLabel, LABELS, type Label, tieringOf } from '../../project/vocabulary/tiers.ts';
import type { GlobalOptions } from '../common/define.ts';
import { locate } from '../common/home.ts';
import { print } from '../common/output.ts';

interface NewFlags extends GlobalOptions {
  tier: string;
  requires?: string[];
  phase?: string;
}

const EXAMPLES: { label: Label; file: string; lines: string[] }[] = [
  {
    label: 'needs-server',
    file: 'api',
    lines: ['warden_http GET /health', 'warden_status_eq "it answers" 200', 'warden_json_eq "it is well" true .ok'],
  },
  { label: 'needs-postgres', file: 'db', lines: [`warden_sql_eq "it adds" 3 'select 1 + $1' 2`] },
];
const PLAIN_EXAMPLE = ['warden_eq "it adds" 3 "$((1 + 2))"', 'warden_check "there is a README" test -s README.md'];

export function newPlan(flags: NewFlags, name: string): number {
  const home = requireHome(locate(flags).home);
  const tiering = tieringOf(
    [flags.tier, ...(flags.requires ?? []).flatMap((list) => list.split(/[\s,]+/).filter(Boolean))].map(asLabel),
  );
  if (tiering.tier !== flags.tier)
    throw new UserError(`${tiering.tier} outranks ${flags.tier}, so it has to be the tier: --tier ${tiering.tier}`);
  const title = name.replace(/\.md$/i, '');
  const slug = title
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu)
    ?.join('-');
  if (!slug || name.includes('/'))
    throw new UserError(`'${name}' cannot name a plan; use words, such as checkout-flow, and --phase for a folder`);
  const folder = join(home.plans, flags.phase ?? '');
  if (!isInside(home.plans, folder)) throw new UserError(`--phase names a folder inside plans/, not ${flags.phase}`);

  const numbers = discoverPlans(home.plans).flatMap((file) => /^\d+/.exec(file.name)?.[0] ?? []);
  const next = String(Math.max(0, ...numbers.map(Number)) + 1).padStart(
    Math.max(2, ...numbers.map((number) => number.length)),
    '0',
  );
  const path = join(folder, `${next}-${slug}.md`);
  const examples = EXAMPLES.filter(({ label }) => carries(tiering, label));
  const code = [
    ...(tiering.tier === 'hermetic' ? [] : ['source "$WARDEN_ENV_FILE"']),
    ...examples.map(({ file }) => `source "$WARDEN_LIB/${file}.sh"`),
    '',
    '# For example (`warden help helpers` lists them all):',
    ...(examples.length > 0 ? examples.flatMap(({ lines }) => lines) : PLAIN_EXAMPLE).map((line) => `#   ${line}`),
    `warden_skip "${slug}" "pending: the plan has no checks yet"`,
  ];
  mkdirSync(folder, { recursive: true });
  writeFileSync(path, planText(formatFrontMatter(tiering), oneLine(title), code.join('\n')), { flag: 'wx' });
  print(displayPath(path));
  return EXIT.passed;
}

function asLabel(text: string): Label {
  if (isLabel(text)) return text;
  throw new UserError(`'${text}' is not a label.${didYouMean(text, LABELS)} The labels are ${LABELS.join(', ')}`);
}
