"""The background process of `catch_up`."""

from somtum import store

if __name__ == "__main__":
    store.go_without_postgres()
    from somtum.features.usage import catch_up

    catch_up.main()
