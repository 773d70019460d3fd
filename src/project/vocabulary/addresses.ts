/** The variables that say where a built-in service is. A run decides them, so no dotenv file may lead a plan elsewhere. */
export const ADDRESS_VARIABLES = ['DATABASE_URL', 'REDIS_URL', 'SERVER_URL', 'APP_URL'] as const;
export type AddressVariable = (typeof ADDRESS_VARIABLES)[number];
