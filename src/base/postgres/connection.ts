/** Connection parameters by libpq's keywords, such as `dbname` and `sslmode`. */
export type Parameters = Record<string, string | undefined>;

export interface Connection {
  /** A name, an address, or the folder of a Unix socket. */
  host: string;
  port: number;
  user: string;
  password?: string;
  database: string;
  parameters: Parameters;
}

/** The `cluster_name` of a sandbox's own server. */
export const SANDBOX_CLUSTER = 'warden sandbox';
