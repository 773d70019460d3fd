import { createColors } from 'picocolors';

export type Colors = ReturnType<typeof createColors>;

export function colorsFor(stream: NodeJS.WriteStream): Colors {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  return createColors(!NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== '0' : stream.isTTY === true && TERM !== 'dumb'));
}

/** An output stream that, on a terminal, keeps some live lines below whatever is printed. */
export class Terminal {
  readonly colors: Colors;
  readonly isLive: boolean;
  private readonly isGithubJob: boolean = process.env.GITHUB_ACTIONS === 'true';
  private live: string[] = [];

  constructor(private readonly stream: NodeJS.WriteStream) {
    this.colors = colorsFor(stream);
    this.isLive = stream.isTTY === true && process.env.TERM !== 'dumb';
  }

  print(text: string): void {
    this.stream.write(`${this.erase()}${this.isGithubJob ? withoutWorkflowCommands(text) : text}\n${this.draw()}`);
  }

  show(lines: readonly string[]): void {
    if (!this.isLive) return;
    const erased = this.erase();
    this.live = lines.slice(0, Math.max(1, (this.stream.rows || 24) - 2));
    this.stream.write(erased + this.draw());
  }

  private erase(): string {
    return this.live.length > 0 ? `\x1b[${this.live.length}A\x1b[J` : '';
  }

  /** Line wrapping is off while the live lines are drawn, so that each takes exactly one row. */
  private draw(): string {
    return this.live.length > 0 ? `\x1b[?7l${this.live.join('\n')}\x1b[?7h\n` : '';
  }
}

/** GitHub obeys these markers in a job's output, and a plan's text must stay text. */
function withoutWorkflowCommands(text: string): string {
  return text.replace(/^([^\S\n]*):(?=:)/gm, '$1: ').replaceAll('##[', '## [');
}
