import type { Readable, Writable } from 'node:stream';
import { EXIT, UserError } from '../../base/errors.ts';
import { bashNotStarted, bashTooOld, OLD_BASH_STATUS } from '../../base/installation.ts';
import { startShell } from '../../base/programs.ts';
import type { Workspace } from '../../base/workspace.ts';
import type { Analysis } from '../../project/bash/analyze.ts';
import type { Problem } from '../../project/plans/front-matter.ts';
import type { Block, Script } from '../../project/plans/script.ts';

const CUT_HEREDOC = /here-document at line (\d+) delimited by end-of-file \(wanted `(.*)'\)/;

/** Has one bash parse every script, alongside whatever else goes on. */
export class SyntaxChecker {
  private readonly waiting: { resolve(output: string): void; reject(error: Error): void }[] = [];
  private readonly input: NodeJS.WritableStream;
  private failure?: Error;
  private files = 0;

  constructor(
    private readonly workspace: Workspace,
    path: string | undefined,
  ) {
    const bash = startShell('check-syntax.sh', [], {
      env: { PATH: path },
      stdio: ['pipe', 'pipe', 'ignore'],
    });
    let unread = '';
    const fail = (error: Error): void => {
      this.failure ??= error;
      for (const { reject } of this.waiting.splice(0)) reject(this.failure);
    };
    (bash.stdout as Readable).setEncoding('utf8').on('data', (chunk: string) => {
      const answers = (unread + chunk).split('\0');
      unread = answers.pop() ?? '';
      for (const answer of answers) this.waiting.shift()?.resolve(answer);
    });
    bash.on('error', (error) => fail(bashNotStarted(error)));
    bash.on('close', (status) =>
      fail(status === OLD_BASH_STATUS ? bashTooOld(unread) : new UserError('the syntax check was killed', EXIT.failed)),
    );
    this.input = (bash.stdin as Writable).on('error', () => {});
  }

  /** Finds the problems that must keep a plan's bash from running. */
  async check(script: Script, analysis: Analysis): Promise<Problem[]> {
    // A later block's terminator could close a cut heredoc, so the script is also parsed up to the cut.
    const parts = blocksWithOpenHeredoc(script, analysis).map(({ last }) => script.code.split('\n', last).join('\n'));
    const outputs = await Promise.all([...parts, script.code].map((code) => this.complaintsOf(code)));
    const [, opened, word] = CUT_HEREDOC.exec(outputs.join('\n')) ?? [];
    if (opened) {
      const message = `this heredoc is cut short: its bash fence ends before a line ${word}. If its text holds a fence, open the block with a longer one`;
      return [{ line: Number(opened), message }, ...script.problems];
    }
    if (script.problems.length > 0) return script.problems;
    const [, line, message] = /: line (\d+): (?!warning)(.*)/.exec(outputs.at(-1) ?? '') ?? [];
    if (!message) return [];
    const last = script.blocks.at(-1)?.last ?? 1;
    return [
      {
        line: Math.min(Number(line), last),
        message: message.includes('syntax error') ? message : `syntax error: ${message}`,
      },
    ];
  }

  /** Lets the checking bash exit, since no more scripts will come. */
  end(): void {
    this.input.end();
  }

  /** Returns bash's complaints about some code, which are empty if the code is valid. */
  complaintsOf(code: string): Promise<string> {
    if (this.failure) return Promise.reject(this.failure);
    this.input.write(`${this.workspace.write(`syntax-${++this.files}.sh`, `source -; ${code}\n`)}\0`);
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
  }
}

function blocksWithOpenHeredoc({ blocks }: Script, analysis: Analysis): Block[] {
  const open = analysis.structures.flatMap(({ node, from, offset }) => {
    if (node.type !== 'HereDoc' || offset !== 0) return [];
    const block = blocks.find(({ last }) => last >= analysis.lineAt(from));
    return block && (!node.closing || analysis.lineAt(node.closing.pos) > block.last) ? [block] : [];
  });
  return [...new Set(open)];
}
