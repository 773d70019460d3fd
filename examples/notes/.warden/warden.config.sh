# The addresses are those of the app's own .env. Yours are unset, so the example never touches a server of yours.
unset DATABASE_URL REDIS_URL SERVER_URL APP_URL
ENV_FILES=(.env)

WARDEN_ISOLATE=1
WARDEN_POSTGRES_SETUP='node migrate.mjs'
WARDEN_SERVER_START='node server.mjs'
WARDEN_SERVICES=(worker)
WARDEN_WORKER_START='node worker.mjs'

# upgrade.mjs has these addresses in its code.
WARDEN_FAKES=(https://api.pay.example smtp://smtp.mail.example:587)

# The second plan reads what the first one imported.
WARDEN_CHAINS=('10-import 11-search')
