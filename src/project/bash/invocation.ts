/** What a command's words run, once wrappers such as `sudo` and `timeout 5` are taken off. */
export interface Invocation {
  /** The command's word, with quotes removed and variables as written. */
  path: string;
  /** The last part of `path`, without its folder. */
  program: string;
  args: string[];
}

export const SHELL = /^(ba|da|z)?sh$/;
const WRAPPER = /^(sudo|env|exec|command|builtin|nohup|setsid|nice|timeout|xargs|npx|bunx|pnpm|yarn|npm|run|dlx)$/;
const WRAPPER_OPTION = /^(-|[\d.]+[smh]?$|[A-Za-z_]\w*=)/;
const CONTAINER_TOOL = /^(docker|podman|kubectl)$/;
const CONTAINED_CLIENT = /^(psql|pg_\w+|createdb|dropdb|redis-cli)$/;

export function invocationOf(words: readonly string[]): Invocation {
  const at = programIndex(words);
  const path = words[at] ?? '';
  return { path, program: path.slice(path.lastIndexOf('/') + 1), args: words.slice(at + 1) };
}

function programIndex(words: readonly string[]): number {
  for (const [at, word] of words.entries()) {
    // `command -v psql` runs nothing.
    if (word === 'command' && /^-[vV]/.test(words[at + 1] ?? '')) return at;
    if (CONTAINER_TOOL.test(word) && words.includes('exec'))
      return Math.max(
        at,
        words.findIndex((inner) => CONTAINED_CLIENT.test(inner)),
      );
    if (at === 0 && (word === 'run' || word === 'dlx')) return at;
    const isOption = at > 0 && (WRAPPER_OPTION.test(word) || /^(-[unC]|--filter|--prefix)$/.test(words[at - 1] ?? ''));
    if (!WRAPPER.test(word) && !isOption) return at;
  }
  return 0;
}
