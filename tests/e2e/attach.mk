TEST_PACKAGES += musl-tools procps redis-server redis-tools
