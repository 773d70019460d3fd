// A database of warden's is known by its name alone, which exists from the moment that the database does.
import { randomBytes } from 'node:crypto';
import { sha256 } from '../base/hash.ts';

const NAME = /^warden_([0-9a-f]{14})_(\d+)_[0-9a-f]{8}$/;

/** Identifies one run's databases. It is also the key of the advisory lock that the run holds while it lives. */
export function newToken(): string {
  return randomBytes(7).toString('hex');
}

/** The name ends in a checksum, so that no name that a person chose is taken for one of these. */
export function databaseName(token: string, number: number | string): string {
  return `warden_${token}_${number}_${sha256(`warden ${token} ${number}`).slice(0, 8)}`;
}

export function tokenOf(name: string): string | undefined {
  const [, token, number = ''] = NAME.exec(name) ?? [];
  return token && databaseName(token, number) === name ? token : undefined;
}

export function lockKey(token: string): string {
  return BigInt(`0x${token}`).toString();
}
