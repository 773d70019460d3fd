// Finds what only a person can decide about an adopted plan.
import { isLoopbackHost } from '../../../base/machine.ts';
import type { Analysis, Call } from '../../../project/bash/analyze.ts';
import { mentionsResults } from '../../../project/bash/call-graph.ts';
import type { Problem } from '../../../project/plans/front-matter.ts';
import { outcomeOf } from '../../../project/vocabulary/counters.ts';
import type { Converted } from './convert.ts';
import { isCounterCall } from './counters.ts';

export interface FixedAddress {
  line: number;
  host: string;
  port: number;
  isHttp: boolean;
}

const ADDRESS =
  /(?:\b(https?|wss?|postgres(?:ql)?|redis):\/\/(?:[^\s/@'"]*@)?([a-z\d][\w.-]*|\[::1\])(?::(\d+))?(?![\w.:$@-])|\b(localhost|127\.0\.0\.1)(?::|\b.* (?:-p|--port)[ =]?)(\d+))/gi;
const USUAL_PORTS: Record<string, number> = { http: 80, ws: 80, https: 443, wss: 443, redis: 6379 };
const OWN_FOLDER = /^(?!\s*(source|\.) )[^#]*(dirname "?\$0|BASH_SOURCE)/;
/** An address in a header, in a body or in a text that is searched for is only data. */
const DATA =
  /\b(?:origin|referer|location|host|x-[\w-]+|access-control-[\w-]+): *[^\s'"]*|\s(?:-d|--data[\w-]*|--json|-F|--form|-e|--referer)[ =](?:'[^']*'|"(?:\\.|[^"\\])*"|\S+)|\bgrep [^|;&]*| [=!]?= +\S+|\b\w*ORIGIN\w*=\S+/gi;
const CONNECTS = /\b(curl|wget|psql|redis-cli|agent-browser|hurl)\b|^\s*(export |local )?\w*(URL|BASE|API|HOST)\w*=/i;

/** Another machine's address counts only where it is plainly connected to, since many are only data. */
export function fixedAddresses({ script }: Converted): FixedAddress[] {
  return script.code.split('\n').flatMap((text, at) =>
    [...(/^\s*#/.test(text) ? [] : text.replace(DATA, '').matchAll(ADDRESS))].flatMap(
      ([, scheme = '', named, given, local, localPort]) => {
        const host = named ?? local ?? '';
        const port = Number(given ?? localPort ?? USUAL_PORTS[scheme.toLowerCase()] ?? 5432);
        return isLoopbackHost(host) || CONNECTS.test(text)
          ? { line: at + 1, host, port, isHttp: /^http/i.test(scheme) }
          : [];
      },
    ),
  );
}

/** Lists the ways in which a plan may not run, or one of its checks may go unrecorded. */
export function gaps({ script, analysis, wiring, idle, retagged }: Converted): Problem[] {
  const calls = analysis.calls.filter(isCounterCall);
  const outcomes = new Set(
    [analysis, ...wiring.sourced]
      .flatMap((one) => one.calls.filter(isCounterCall))
      .map(({ program }) => outcomeOf(program)),
  );
  const at = (line: number | undefined, message: string): Problem => ({ line: line ?? 1, message });
  const start = script.blocks[0]?.first;
  const uncalled = mentionsResults(script.code)
    ? []
    : (['pass', 'fail'] as const).filter((name) => !outcomes.has(name));
  return [
    ...script.problems,
    ...idle.map((line) =>
      at(line, 'this block has checks and does not run; if it should, make it a top-level `bash` block'),
    ),
    ...uncalled.map((name) => at(start, `it never calls \`${name}\`; have its checks call warden_${name}`)),
    ...retagged.map((line) => at(line, 'this block is now tagged `bash`, and runs; if it should not, add `no-run`')),
    ...wiring.unknown.map((line) =>
      at(line, 'this file was not found; if it defines pass or fail, they record nothing'),
    ),
    ...wiring.children.map((line) =>
      at(line, "this script's pass and fail record nothing; have them call warden_pass and warden_fail"),
    ),
    ...calls.flatMap((call) =>
      call.args.length > 0 ? [] : at(analysis.lineOf(call), `${call.program} needs the check's name`),
    ),
    ...script.code
      .split('\n')
      .flatMap((line, index) =>
        OWN_FOLDER.test(line)
          ? at(index + 1, "a plan does not run from its file's folder; start the path at $PROJECT_ROOT")
          : [],
      ),
    ...wiring.edits.flatMap(({ from, text }) =>
      /warden_fail '(counted in|flagged by)/.test(text)
        ? at(analysis.lineAt(from), 'this check counts without `pass` and `fail`, so it has no name; have it call them')
        : [],
    ),
    ...callsLikeFail(analysis, wiring.sourced).map((line) =>
      at(line, 'this line does what `fail` does, and records nothing; call `fail` here'),
    ),
  ];
}

/** Finds the lines that bypass `fail`, such as a direct `record FAIL` where `fail` is `record FAIL "$1"`. */
function callsLikeFail(analysis: Analysis, sourced: readonly Analysis[]): number[] {
  const scripts = [analysis, ...sourced];
  const startOf = ({ path, args }: Call): string => `${path} ${args[0]}`;
  const startsIn = (outcome: string): string[] =>
    scripts.flatMap(({ calls }) => calls.filter(({ within = '' }) => outcomeOf(within) === outcome).map(startOf));
  const inFail = startsIn('fail');
  const inPass = startsIn('pass');
  return analysis.calls.flatMap((call) => {
    const isLike = inFail.includes(startOf(call)) && !inPass.includes(startOf(call)) && !outcomeOf(call.within ?? '');
    return isLike && scripts.some(({ functions }) => functions.has(call.path)) ? analysis.lineOf(call) : [];
  });
}
