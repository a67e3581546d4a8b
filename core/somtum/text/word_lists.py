"""Lists of words. They are part of the index: after changing one, fit the gates again and run `reindex`."""

# ruff: noqa: SIM905 - as lists, these would take hundreds of lines

COMMON = frozenset(
    """
    a about above after again all also am an and any anything are arent as at be because been before being below
    between both but by can cannot cant could couldnt did didnt do does doesnt doing done dont down during each
    either else etc ever every few for from further get gets got had has hasnt have havent having he her here hers
    herself him himself his how however i if ill im in into is isnt it its itself ive just let lets like may me
    might more most much must my myself no nor not now of off on once only onto or other our ours out over own per
    same shall she should shouldnt so some something still such than that thats the their theirs them then there
    theres these they this those through to too under until up upon us very via want was wasnt we were weve what
    whats when where whether which while who whom whose why will with within without wont would wouldnt yet you
    your youre yours
    ah alright awesome bye cheers hey hi hmm lgtm nope oh ok okay please sorry thank thanks thx yeah yep yes
    """.split()
)
FOREIGN = frozenset(
    """
    aber auch auf bitte das dass dem der die ein eine einen fur ich ist mit nach nicht oder sich sind und von warum
    wie wir wird zu zum
    au aux avec ce cette dans de des du est et je la le les ne nous pas pour pourquoi qui sur un une vous
    como con cual del el en esta este las los nao para pero por porque que se uma una
    che della di il
    а бы был в вы да для до его если есть же за и из или к как когда ли мне можно мы на не нет но о от по пожалуиста
    почему при с спасибо так то только ты у уже через что чтобы это этот я
    """.split()
)
"""The commonest words of German, French, Spanish, Portuguese, Italian and Russian, without their accents."""
VAGUE = """
    actually add ahead already always app bug call carry change check code continue cool create current error
    explain file find fine first five fix four function give go good great hello help implement instead issue keep
    last look make method mind need never new next nice one option perfect proceed project put really remove right
    run second see set show sound start stop support sure take tell thing think third three time try two undo update
    use user wait way well work write wrong
    """.split()
TOOLS = {
    "package manager install dependency": "npm pnpm yarn bun pip pipenv poetry pdm uv conda cargo bundler nuget",
    "test runner": "jest vitest mocha pytest unittest rspec minitest junit phpunit xunit exunit",
    "browser e2e test": "playwright cypress selenium puppeteer",
    "lint linter": "eslint biome ruff flake8 pylint clippy rubocop shellcheck stylelint",
    "format formatter": "prettier gofmt rustfmt isort yapf",
    "typecheck type checker": "mypy pyright tsc",
    "build bundler": "webpack vite esbuild rollup turbopack",
    "build compile": "cmake makefile bazel gradle maven meson",
    "database db": "postgres postgresql mysql mariadb sqlite mongodb dynamodb",
    "database orm": "prisma drizzle sqlalchemy typeorm sequelize hibernate ecto",
    "database migration": "alembic flyway liquibase",
    "container": "docker podman dockerfile",
    "kubernetes k8s cluster": "kubernetes k8s kubectl helm",
    "infrastructure": "terraform pulumi cloudformation ansible",
    "deploy hosting": "vercel netlify heroku",
    "ci pipeline": "jenkins circleci buildkite",
    "queue broker": "kafka rabbitmq sqs celery sidekiq",
    "css style": "tailwind sass scss",
    "monitoring metrics": "grafana prometheus datadog",
    "auth authentication login": "oauth oidc jwt saml sso",
    "payment": "stripe paypal",
}
"""What each tool is for. A memory that names a tool is found by those words too."""
TOOL_NAMES = frozenset(" ".join(TOOLS.values()).split())
