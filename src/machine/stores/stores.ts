import type { Store } from './interface/store.ts';
import { POSTGRES } from './postgres/store.ts';
import { REDIS } from './redis/store.ts';

export const STORES: readonly Store[] = [POSTGRES, REDIS];
