import { existsSync, mkdirSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { EXIT, UserError } from '../../base/errors.ts';
import { displayPath, isDirectory, isEmptyFolder } from '../../base/files.ts';
import { shellQuote } from '../../base/text.ts';
import { LEXICAL, localModel } from '../../citations/judge/core/settings.ts';
import { scaffoldDemo } from '../../project/home/scaffold.ts';
import type { GlobalOptions } from '../common/define.ts';
import { print } from '../common/output.ts';
import { run } from './run.ts';

const CALLERS_SETTINGS = /^(WARDEN_(?!DEBUG$)|PG|DATABASE_URL$|OPENROUTER_API_KEY$)/;

export async function demo(flags: GlobalOptions, given: string | undefined = flags.home): Promise<number> {
  const dir = given === undefined ? mkdtempSync(join(tmpdir(), 'warden-demo-')) : resolve(given);
  if (existsSync(dir) && (!isDirectory(dir) || !isEmptyFolder(dir))) {
    throw new UserError(
      `${displayPath(dir)} is not an empty folder, and the demo never writes over files; name a new one, or none`,
    );
  }
  const local = localModel(process.env);
  const judge = local
    ? {
        WARDEN_NLI_MODEL: `onnx:${local.hubName ?? local.folder}`,
        WARDEN_NLI_PRECISION: local.precision,
        WARDEN_NLI_LABEL: local.label,
      }
    : { WARDEN_NLI_MODEL: LEXICAL };
  mkdirSync(dir, { recursive: true });
  scaffoldDemo(dir, judge);
  for (const name of Object.keys(process.env)) if (CALLERS_SETTINGS.test(name)) delete process.env[name];

  print(
    `Made a home in ${dir}. Starting an embedded Postgres there, then:\n\n  warden run --destructive 16-corpus-evals 26-cr-25\n`,
  );
  const status = await run({ home: dir, destructive: true, reporter: 'console' }, ['16-corpus-evals', '26-cr-25']);
  if (status !== EXIT.passed) return status;
  print(`
The judge was ${local ? judge.WARDEN_NLI_MODEL : 'lexical, a token-overlap baseline and no model'}: its figures only show the flow.
The results are in ${join(dir, 'runs')}, and the folder is a working home:

  cd ${shellQuote(dir)}
  warden state
  warden report --html report.html
  warden citations review

To go live, delete its warden.config.sh, then:

  export DATABASE_URL=postgres://USER@HOST/NAME_ci WARDEN_SEED_DUMP=/path/to/dump OPENROUTER_API_KEY=...
  warden run --destructive 16-corpus-evals
  warden citations measure --all --dry-run    # what it will cost
  warden citations measure --all --rebind     # replaces the baseline's floor`);
  return status;
}
