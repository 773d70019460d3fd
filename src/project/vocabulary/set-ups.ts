/** The settings whose commands run once before a run's sandboxes, in this order. */
export const SET_UPS = ['WARDEN_SETUP', 'WARDEN_POSTGRES_SETUP', 'WARDEN_BUILD'];
