# Made-up projects, written and labelled by a model. Each memory has a title, perhaps a body, prompts that
# plainly bear on it, and last a paraphrase that avoids its words. One project's prompts are off-topic in another.
projects:
  shop:
    - title: Always use pnpm, never npm
      prompts: [install lodash with pnpm, add a dependency with the package manager, pull in a library for dates]
    - title: Migrated from Jest to Vitest
      body: Jest could not load our ESM packages, and took three times as long.
      prompts: [add a jest config for the cart package, "why did we switch test runners?"]
    - title: Prices are stored as integer cents, never as floats
      prompts: [add a discount price field to the product model, the basket total is off by a penny]
    - title: Stripe webhooks must be verified against the raw request body
      body: The JSON middleware re-serialises the body and breaks the signature, so mount the webhook route before it.
      prompts: [handle the stripe refund webhook, the payment provider's callbacks are all rejected as forged]
    - title: Checkout sessions expire after 30 minutes
      prompts: ["how long does a checkout session last?", people who go for lunch lose their order]
    - title: Use Tailwind classes instead of CSS modules
      prompts: [write the css for the new banner, make the footer look nicer]
    - title: Product images are served through the imgproxy CDN
      body: Never link to the S3 bucket directly.
      prompts: [show product images in the search results, add thumbnails to the wishlist]
    - title: The storefront is deployed to Vercel from the release branch
      prompts: [deploy the storefront, "how do I get this live for customers?"]
    - title: Hydration errors on the cart page came from reading localStorage during render
      body: Read it in useEffect.
      prompts: ["I get a hydration mismatch on the wishlist page, can you fix it?", server and browser markup differ]
    - title: Run prisma generate after every schema change
      prompts: [add a coupons table to the prisma schema, the ORM client does not know my new column]
    - title: Shipping rates are cached in Redis for ten minutes
      prompts: ["why are the shipping rates stale?", delivery costs do not update straight away]
    - title: Don't use default exports
      prompts: [export the new Button component as default, split this module in two]
    - title: VAT is computed per line item and rounded half up
      prompts: [fix the VAT rounding on invoices, the tax on the receipt looks wrong]
    - title: Playwright tests need the seed script to run first
      body: Run pnpm seed:e2e, or the login step times out.
      prompts: [the playwright login test keeps timing out, the browser suite hangs at sign-in]
    - title: All user-facing strings go through the t() translation helper
      prompts: [add a German translation for the error strings, change the wording on the pay button]
    - title: Guest checkout was removed because of card-testing fraud
      prompts: [let guests check out without an account, "can people buy without registering?"]
    - title: The Algolia index is rebuilt nightly, so new products appear in search the next day
      prompts: [a product I just added does not show up in search, "why can't shoppers find the item we listed today?"]
    - title: Order confirmation emails are sent by the Postmark queue worker
      prompts: [change the order confirmation email template, buyers say that they never hear from us]
  pipeline:
    - title: Use uv, not pip or poetry
      prompts: [pip install pyarrow, add requests to the project's dependencies]
    - title: All timestamps in the warehouse are UTC
      prompts: [convert the event timestamps for the daily report, the chart is shifted by five hours]
    - title: Airflow DAGs must not query the database at import time
      body: The scheduler parses every DAG file each 30 seconds and exhausted the connection pool.
      prompts: [write a new airflow dag for the billing export, the orchestrator is hogging postgres]
    - title: We chose Polars over pandas for memory use
      prompts: [load this csv with pandas and group by customer, "which dataframe library should this job use?"]
    - title: The vendor's CSV files are Latin-1 with semicolons
      prompts: [parse the new vendor csv, the supplier's feed raises UnicodeDecodeError]
    - title: Never run dbt with --full-refresh in production
      body: It rebuilds the events table, which takes nine hours.
      prompts: [do a full refresh of the dbt models, recreate all the marts from scratch]
    - title: Snowflake credentials come from Vault, not from env files
      prompts: [connect to snowflake from this script, "where do I get the warehouse password?"]
    - title: Parquet files are partitioned by event_date
      prompts: [write the clickstream output as parquet, "how is the lake laid out on disk?"]
    - title: Duplicate rows came from Kafka redelivery
      body: Deduplicate on message_id before loading.
      prompts: ["there are duplicate rows in the sessions table again, find out why", the same event is counted twice]
    - title: Format Python with ruff, line length 100
      prompts: [format the python files that you changed, tidy the code style]
    - title: Backfills run one day at a time, oldest first
      prompts: [backfill the metrics for March, reprocess last quarter's history]
    - title: Email addresses are hashed before they leave the raw schema
      prompts: [add the user's email address to the analytics view, marketing wants personal contact details]
    - title: Spark jobs run out of memory on the skewed customer_id join
      body: Salt the key.
      prompts: [the spark job died with OutOfMemoryError, one executor takes far longer than the rest]
    - title: The churn model is retrained every Monday
      prompts: ["when is the churn model retrained?", "how fresh are the cancellation predictions?"]
    - title: The exchange-rate API allows 100 requests a minute
      prompts: [fetch exchange rates for all currencies in parallel, the forex service keeps answering 429]
    - title: Great Expectations checks block the publish step
      prompts: [the publish step is blocked and I don't see why, add data quality validation]
    - title: Notebooks are committed without their outputs
      prompts: [commit my analysis notebook, check in the ipynb]
    - title: The fiscal year starts on 1 February
      prompts: [sum revenue by fiscal quarter, finance says our Q1 figures are wrong]
  firmware:
    - title: No heap allocation after start-up
      body: Use the static pools in mem_pool.c; malloc fragments the 64 KB of RAM.
      prompts: [allocate a buffer for incoming packets, use a growable vector for the samples]
    - title: Flash the board with probe-rs, since OpenOCD hangs on this chip
      prompts: [flash the new build onto the board, get this binary onto the device]
    - title: The I2C bus locks up if the sensor is reset during a transfer
      body: Clock out nine pulses on SCL to recover.
      prompts: [the i2c reads hang after a while, the thermometer stops answering]
    - title: Interrupt handlers only set flags; the work is done in the main loop
      prompts: [add an interrupt handler for the button, debounce the switch inside the ISR]
    - title: The watchdog fires after 2 seconds
      prompts: ["the watchdog resets us during the long erase, what should we do?", it reboots by itself when busy]
    - title: Bluetooth advertising interval is 500 ms to save battery
      prompts: [make bluetooth advertising faster, the phone takes ages to discover us]
    - title: OTA images must be signed with the release key
      prompts: [prepare an OTA image for the beta testers, the remote upgrade is refused]
    - title: UART logging runs at 115200 baud on pins PA9 and PA10
      prompts: ["what baud rate does the uart use?", the serial console prints garbage]
    - title: Build with CMake presets, not the old Makefile
      prompts: [add the new driver to the makefile, compile everything]
    - title: ADC readings need 10 ms to settle after the regulator is enabled
      prompts: [the first adc reading is always too low, voltage measurements are noisy right after waking]
    - title: Calibration data lives in the last flash page and must survive updates
      prompts: [store the gyro calibration data, wipe the whole chip]
    - title: Revision B boards have the LED polarity inverted
      prompts: [blink the status led on rev B, the light is on when it should be off]
    - title: We follow MISRA C, so no recursion and no goto
      prompts: [rewrite the parser using recursion, "is this allowed by the safety standard?"]
    - title: Deep sleep draws 4 µA only when all GPIOs are set to analog
      prompts: [reduce the current in deep sleep, the coin cell drains in a week]
    - title: The motor PWM frequency stays above 20 kHz
      body: Anything lower is audible.
      prompts: [lower the pwm frequency to 8 kHz, there is a whine when the fan spins]
    - title: CAN frames use big-endian byte order
      prompts: [decode the speed from the CAN frames, the values on the vehicle bus look swapped]
  platform:
    - title: Never force-push to main
      prompts: [force push this to main, overwrite the remote history]
    - title: Commit messages follow Conventional Commits
      prompts: [write a commit message for these changes, save my work to git]
    - title: Terraform state is in S3, with a DynamoDB lock
      prompts: [terraform says the state is locked, the infrastructure plan waits for ever]
    - title: Pods were OOMKilled because the JVM ignored the container limit
      body: Set -XX:MaxRAMPercentage=75.
      prompts: [the auth pod keeps getting OOMKilled, our java service restarts under load]
    - title: Docker images are built for arm64 and amd64 with buildx
      prompts: [build the docker image for the gateway, exec format error when the container starts]
    - title: Staging is torn down every night at 22:00
      prompts: ["why is staging down?", the pre-production site vanished this evening]
    - title: TLS certificates are renewed by cert-manager
      prompts: [the tls certificate is about to expire, visitors see an https warning]
    - title: Alerts go to PagerDuty only for customer-facing outages
      prompts: [add an alert for high disk usage, wake the on-call engineer if the queue grows]
    - title: Helm values for each environment live in deploy/values
      prompts: [bump the replica count in the helm values, scale up the cluster's web tier]
    - title: GitHub Actions are pinned by commit hash
      prompts: [add a github actions workflow for the nightly scan, set up CI for this repo]
    - title: Squash pull requests when merging
      prompts: [merge the pull request, land this PR]
    - title: The nginx ingress rejects uploads over 10 MB
      body: Raise proxy-body-size in the annotation.
      prompts: [large uploads fail with a 413, customers cannot attach big videos]
    - title: Go services log with slog in JSON
      prompts: [add logging to the go service, print some diagnostics in the handler]
    - title: DNS records are managed in Cloudflare, not Route 53
      prompts: [add a dns record for the status page, point the new subdomain at the load balancer]
    - title: Grafana dashboards are provisioned from JSON, and edits in the UI are lost
      prompts: [add a latency panel to the grafana dashboard, my monitoring graphs reverted overnight]
    - title: No deploys on Fridays
      prompts: ["it's Friday, can we still deploy?", ship it before the weekend]
small_talk:
  - "yes"
  - "no"
  - continue
  - ok, go ahead
  - thanks, that works
  - looks good to me
  - try again
  - do it
  - hello there
  - good morning
  - "what do you think?"
  - never mind
  - sounds good, carry on
  - "are you sure?"
  - wait, stop
  - that's wrong
  - option 2
  - keep going until it is done
  - "can you explain that again?"
  - use the second one
  - "yes, always"
  - undo that
  - nice work
  - "what's next?"
  - fix it
  - one more time please
unrelated:
  - write a haiku about autumn
  - "what is the capital of Australia?"
  - give me a recipe for banana bread
  - explain how quicksort works
  - reverse a linked list in Haskell
  - plan a three-day trip to Lisbon
  - "what's the weather like today?"
  - tell me a joke
  - solve this sudoku
  - draft a letter to my landlord about the heating
  - implement a red-black tree
  - rename the variable foo to bar
  - fix the typo in the README
  - add a dark mode toggle to the settings screen
  - write a regex that matches postcodes
  - make the player jump higher in the Unity game
  - "who won the 2018 World Cup?"
  - summarise this chapter of my thesis
  - use a for loop instead of the while loop
  - update the copyright year in the licence
# What people type around a request. Each {} is replaced by a prompt.
padding:
  - "{}, and keep the diff small so that it is easy for the team to review"
  - "Thanks, that looks much better now. Next: {}. When you have finished, give me a short summary of what you did."
  - "I was away for a week and have lost track of where we were, sorry. {}. Take your time, and ask if anything is unclear.\n\nAlso note that I have a meeting in an hour, so a rough first draft is enough for today."
  - "{}\n\n- don't touch unrelated files\n- explain your reasoning briefly\n- stop and tell me if you hit a blocker"
