import { join, resolve } from 'node:path';
import { EXIT } from '../../base/errors.ts';
import { displayPath, isDirectory } from '../../base/files.ts';
import { findHome, HOME_NAME, homeAt } from '../../home/locate.ts';
import { scaffoldHome } from '../../home/scaffold.ts';
import { discoverPlans } from '../../plans/discover.ts';
import type { GlobalOptions } from '../define.ts';
import { print } from '../output.ts';

export function init({ home: given }: GlobalOptions): number {
  const existing = given !== undefined && isDirectory(given) ? findHome(given) : undefined;
  const home = existing ?? homeAt(given === undefined ? join(process.cwd(), HOME_NAME) : resolve(given));
  const made = scaffoldHome(home, discoverPlans(home.plans).length > 0);
  if (made.length === 0) print(`${displayPath(home.dir)} has every file already; nothing changed.`);
  else
    print(
      [
        ...made.map((path) => `Created ${displayPath(path)}`),
        '',
        'Next: `warden run`, then `warden new NAME --tier LABEL`.',
      ].join('\n'),
    );
  return EXIT.passed;
}
