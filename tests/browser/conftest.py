from playwright.sync_api import expect

# What a page waits for is often a worker's job, on a machine that may be busy.
expect.set_options(timeout=90_000)
