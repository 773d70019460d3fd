import { EXIT } from '../../base/errors.ts';
import { homeAt } from '../../project/home/locate.ts';
import { recoverJournals } from '../../records/trail/recover.ts';

/** The janitor runs this after warden has been killed. */
export function recover({ home }: { home: string }): number {
  recoverJournals(homeAt(home));
  return EXIT.passed;
}
