import { EXIT, UserError } from '../../base/errors.ts';
import { didYouMean } from '../../base/nearest.ts';
import { fromBytes, printable, toBytes } from '../../base/text.ts';
import { ChannelClient } from '../../machine/channel/client.ts';
import { requireHome } from '../../project/home/locate.ts';
import { recoverJournals } from '../../records/trail/recover.ts';
import { StateFile } from '../../records/trail/state.ts';
import { formatLine } from '../../records/trail/state-log.ts';
import type { GlobalOptions } from '../common/define.ts';
import { locate } from '../common/home.ts';
import { print, printJson, warn } from '../common/output.ts';

interface StateFlags extends GlobalOptions {
  json?: boolean;
}

const USAGE: Record<string, string[]> = { list: [], get: ['KEY'], set: ['KEY', 'VALUE'], unset: ['KEY'] };

export async function state(
  flags: StateFlags,
  action: string = 'list',
  ...given: (string | undefined)[]
): Promise<number> {
  const args = given.filter((arg) => arg !== undefined);
  const [key = '', value = ''] = args;
  const wanted = Object.hasOwn(USAGE, action) ? USAGE[action] : undefined;
  if (!wanted)
    throw new UserError(
      `warden state takes list, get, set or unset, not '${action}'. To read that key: warden state get ${action}`,
    );
  if (args.length !== wanted.length || (wanted.length > 0 && !key))
    throw new UserError(`usage: warden state ${[action, ...wanted].join(' ')}`);

  const { home, channel } = locate(flags);
  recoverJournals(requireHome(home));
  const file = new StateFile(requireHome(home).runs);
  // The runner holds the values that are secrets, so inside a plan it is the one to ask.
  const plan = channel ? new ChannelClient(channel, '') : undefined;
  const noSuchKey = (): string =>
    `there is no key '${key}' in state.${didYouMean(key, [...file.entries().keys()].map(fromBytes))}`;

  if (action === 'list') listKeys(file, flags);
  else if (action === 'get') {
    const found = plan ? plan.ask('state-get', { key }) : file.entries().get(toBytes(key));
    if (found === undefined) throw new UserError(noSuchKey(), EXIT.failed);
    process.stdout.write(`${found}\n`, 'latin1');
  } else if (action === 'unset') {
    if (!(plan ? plan.ask('state-unset', { key }) !== undefined : file.remove(toBytes(key))))
      warn(printable(`Nothing changed: ${noSuchKey()}`));
  } else if (plan) plan.ask('state-set', { key, value });
  else {
    const { masker } = (await import('../common/context.ts')).openContext(flags, 'optional');
    if ([key, value].some((text) => masker.mask(text) !== text)) {
      throw new UserError(
        'that holds a secret, and runs/state is committed; put it in the secrets file instead. If it is no secret, add the name of its variable to WARDEN_NOT_SECRET in the config',
      );
    }
    file.saveText({ [key]: value });
  }
  return EXIT.passed;
}

function listKeys(file: StateFile, { json }: StateFlags): void {
  const entries = [...file.entries()];
  if (json) printJson(Object.fromEntries(entries.map((entry) => entry.map(fromBytes))));
  else if (entries.length > 0)
    print(printable(fromBytes(entries.map(([key, value]) => formatLine(key, value)).join('\n'))));
}
