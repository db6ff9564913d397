TEST_PACKAGES += g++ gfortran rustc
