// The database that each sandbox gets a copy of.
import { messageOf, UserError } from '../base/errors.ts';
import { indent, plural } from '../base/text.ts';
import { connectionOf } from '../database/url.ts';
import type { Databases } from '../sandbox/databases.ts';
import type { PostgresServer } from '../sandbox/postgres-door.ts';
import { Sandbox } from './sandbox.ts';
import type { Stage } from './stage.ts';

export const REFUSED_NOTE =
  "Its sandbox refused a connection or a host name, if only a client's first try over IPv6. One of the home's services needs its label in the plan; any other address goes in WARDEN_REACH.";

export class Template {
  private constructor(
    readonly databases: Databases,
    readonly server: PostgresServer,
    private readonly stage: Stage,
  ) {}

  static async on(stage: Stage): Promise<Template> {
    const { variables } = stage;
    const url = variables.DATABASE_URL;
    if (!url)
      throw new UserError(
        'sandboxes need a Postgres server; set DATABASE_URL or WARDEN_POSTGRES_START, or name the file that has it in ENV_FILES',
      );
    const { Databases } = await import('../sandbox/databases.ts');
    const { PostgresServer } = await import('../sandbox/postgres-door.ts');
    return new Template(
      new Databases(url, variables),
      new PostgresServer(connectionOf(url, variables), variables),
      stage,
    );
  }

  async make(isSealed: boolean): Promise<void> {
    const { databases, server, stage } = this;
    const { channel_binding, require_auth } = server.connection.parameters;
    const orphans = await databases.open();
    if (orphans.length > 0) stage.notice(`Dropped ${plural(orphans.length, 'database')} that a killed run had left.`);
    server.usesTls = databases.usesTls;
    if (isSealed && server.usesTls && (channel_binding === 'require' || require_auth))
      throw new UserError(
        `a sealed sandbox signs in to Postgres for its clients, which ${require_auth ? 'require_auth' : 'channel_binding=require'} forbids; remove that from DATABASE_URL, or run without isolation`,
      );
    if (isSealed && server.usesTls) await server.offerTls(stage.shared.environment.workspace);
    const command = stage.variables.WARDEN_POSTGRES_SETUP?.trim();
    await databases.makeTemplate(command ? (url) => this.setUp(command, url, isSealed) : undefined);
  }

  close(): Promise<void> {
    return this.databases
      .close()
      .catch((error: unknown) =>
        this.stage.notice(`Could not drop the sandboxes' databases (${messageOf(error)}). The next run drops them.`),
      );
  }

  private async setUp(command: string, template: string, isSealed: boolean): Promise<void> {
    const { stage } = this;
    const spec = {
      name: 'setup',
      kind: 'setup',
      services: [],
      shared: [],
      hasDatabase: true,
      usesModel: false,
      isSealed,
    };
    const sandbox = new Sandbox(spec, stage, { template });
    try {
      const host = stage.hostIn(await sandbox.open());
      const running = host.run(command, { log: host.logOf('postgres-setup'), timeoutMs: stage.timeoutMs });
      const interrupt = (): void => stage.supervisor.interrupt(running.shell, 'SIGTERM');
      host.signal.addEventListener('abort', interrupt);
      if (host.signal.aborted) interrupt();
      const status = await running.exited;
      await running.stop();
      if (status !== 0 || running.hasRecordedFailure()) {
        const how = status === undefined ? 'did not finish' : `failed with status ${status}`;
        const lines = [
          `WARDEN_POSTGRES_SETUP ${how}, so there are no sandboxes and no plan ran.`,
          indent(running.tail(), '  '),
        ];
        throw new UserError([...lines, sandbox.seal?.box?.refusals() ? REFUSED_NOTE : ''].join('\n').trimEnd());
      }
    } finally {
      await sandbox.close();
    }
    if (!isSealed && (await this.databases.isEmpty(template)))
      throw new UserError(
        'WARDEN_POSTGRES_SETUP left the template empty, so no plan ran. It may have written to your own database: have it use the DATABASE_URL that it is given',
      );
  }
}
