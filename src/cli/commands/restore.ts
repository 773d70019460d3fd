import { messageOf, UserError } from '../../base/errors.ts';
import { displayPath } from '../../base/files.ts';
import { Database } from '../../base/postgres/connect.ts';
import { withDatabase } from '../../base/postgres/embedded.ts';
import { numberSetting } from '../../base/settings.ts';
import { plural } from '../../base/text.ts';
import { restoreDump } from '../../citations/restore/restore.ts';
import { openContext } from '../common/context.ts';
import type { GlobalOptions } from '../common/define.ts';
import { reporting } from '../common/reporting.ts';

const ASSERTION = 'the seed dump is restored';

export function restore(flags: GlobalOptions & { destructive?: boolean }, dump: string): Promise<number> {
  if (!flags.destructive)
    throw new UserError('refused: a restore wipes the database at DATABASE_URL. Add --destructive to allow it.');
  const context = openContext(flags, 'required');
  const lockSeconds = numberSetting(process.env, 'WARDEN_LOCK_TIMEOUT', 30, { min: 1, max: 86_400, whole: true });
  return withDatabase(process.env, context.home.root, context.workspace, (url) => {
    if (!url) throw new UserError('DATABASE_URL is not set, so there is no database to restore into');
    const database = new Database(url);
    return reporting(context, { command: 'db restore' }, async (sink) => {
      sink.note(`Restoring ${displayPath(dump)} into ${database.description}`);
      try {
        const tables = await restoreDump(database, dump, {
          allowWipe: process.env.WARDEN_ALLOW_WIPE,
          lockSeconds,
          note: (text) => sink.note(text),
        });
        sink.result('pass', ASSERTION, `${plural(tables, 'table')} in ${database.description}`);
      } catch (error) {
        sink.result('fail', ASSERTION, messageOf(error));
      }
    });
  });
}
