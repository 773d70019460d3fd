import { join } from 'node:path';
import { execaNode, type ResultPromise } from 'execa';
import { PACKAGE_ROOT } from '../../../base/installation.ts';
import type { Answer } from '../core/types.ts';
import type { Message, Task } from './worker.ts';

/** Gives the worker one task at a time. An idle worker keeps no command from ending. */
export class ModelProcess {
  private readonly child: ResultPromise = execaNode(join(PACKAGE_ROOT, 'dist', 'onnx-worker.cjs'), {
    stdio: 'ignore',
    reject: false,
    buffer: false,
    serialization: 'json',
  });
  private onMessage?: (message: Message) => void;
  private lastWords?: Message;

  constructor() {
    this.child.nodeChildProcess.on('message', (message) => this.onMessage?.(message as Message));
    void this.child.then(({ signal, exitCode }) => {
      this.lastWords = { failure: `the model's process ended with ${signal ?? `status ${exitCode}`}` };
      this.onMessage?.(this.lastWords);
    });
  }

  perform(task: Task): Promise<Answer | undefined> {
    this.hold('ref');
    return new Promise<Answer | undefined>((resolve, reject) => {
      this.onMessage = (message) => {
        if ('failure' in message) reject(new Error(message.failure));
        else resolve(message.answer);
      };
      if (this.lastWords) this.onMessage(this.lastWords);
      else this.child.nodeChildProcess.send(task, () => {});
    }).finally(() => this.hold('unref'));
  }

  private hold(way: 'ref' | 'unref'): void {
    const { nodeChildProcess } = this.child;
    nodeChildProcess[way]();
    nodeChildProcess.channel?.[way]();
  }

  end(): void {
    this.child.kill();
  }
}
