// The exports that wait, as a list in Redis. redis-cli spares the example a dependency.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { settings } from './database.mjs';

const redis = async (...words) => (await promisify(execFile)('redis-cli', ['-u', settings.REDIS_URL, ...words])).stdout;

export const enqueue = (id) => redis('rpush', 'exports', String(id));
/** Waits for one. */
export const dequeue = async () => (await redis('blpop', 'exports', '0')).split('\n')[1];
