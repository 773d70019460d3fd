import { existsSync, realpathSync } from 'node:fs';
import { displayPath } from '../../base/files.ts';
import { SANDBOX_FOLDER } from '../../base/liveness.ts';
import { ChannelClient } from '../../machine/channel/client.ts';
import { findHome, type Home, homeAt } from '../../project/home/locate.ts';
import { journalStateIn } from '../../records/trail/state.ts';
import type { GlobalOptions } from './define.ts';

export interface Located {
  home?: Home;
  /** The channel of the plan that this command runs in, if it works on that plan's home. */
  channel?: string;
}

/** Finds a command's home. `warden run` does not use this, since it never takes the home of a plan around it. */
export function locate({ home: given }: GlobalOptions): Located {
  const plan = enclosingPlan();
  if (!plan) return { home: findHome(given) };
  const { channel, dir } = plan;
  const home = given === undefined ? undefined : findHome(given);
  if (home && realpathSync(home.dir) !== realpathSync(dir)) return { home };
  const own = homeAt(dir);
  journalStateIn(own.runs, process.env.WARDEN_JOURNAL);
  shareTrailWithRunner(channel);
  return { home: own, channel };
}

let isTrailShared = false;

/** In a sealed sandbox `runs/` is a copy. The runner renews it now, and takes this command's records when it ends. */
export function shareTrailWithRunner(channel: string): void {
  if (isTrailShared || !existsSync(SANDBOX_FOLDER)) return;
  isTrailShared = true;
  const runner = new ChannelClient(channel, '');
  runner.ask('opens-trail', { pid: String(process.pid) });
  process.on('exit', () => existsSync(channel) && runner.ask('stored'));
}

/** Returns the channel and the home folder of the plan that this process runs in, if there is one. */
export function enclosingPlan(): { channel: string; dir: string } | undefined {
  const { WARDEN_CHANNEL: channel, WARDEN_DIR: dir } = process.env;
  return channel && dir && existsSync(channel) ? { channel, dir } : undefined;
}

/** Returns the `--home` words that a suggested command needs in order to work on this same home. */
export function homeWords({ home: given }: GlobalOptions, home: Home): string[] {
  return given === undefined ? [] : ['--home', displayPath(home.dir)];
}
