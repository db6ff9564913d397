# `make check-old-headers` compiles the product against kernel headers older than Ubuntu 22.04's,
# and against its GLib's interface. conda-forge's 5.14 would not do: it has later names backported.
OLD_HEADERS := $(BUILD)/old-headers
OLD_INCLUDE := $(OLD_HEADERS)/$(ARCH)-conda-linux-gnu/sysroot/usr/include
OLD_FLAGS := -isystem $(OLD_INCLUDE) -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72 \
	-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_72
# These came with Linux 5.8, so the product may use them.
OLD_FLAGS += -DSTATX_MNT_ID=0 -Dstx_mnt_id=stx_ino
.PHONY: check-old-headers

$(OLD_INCLUDE)/linux/version.h:
	$(call step,FETCH,kernel-headers) micromamba create --yes --quiet --prefix $(abspath $(OLD_HEADERS)) \
		--channel conda-forge kernel-headers_linux-$(ARCH:x86_64=64)=4.18
	@test -f $@

# A header that the old set lacks would be found among the system's.
check-old-headers: $(OLD_INCLUDE)/linux/version.h
	$(MAKE) BUILD=$(OLD_HEADERS)/build CPPFLAGS='$(OLD_FLAGS)' CFLAGS='-O1 -Werror' all
	@grep -rhoP '#include <\K(linux|asm)/[^>]+' libsampler cli include | sort -u | while read -r header; do \
		[ -f $(OLD_INCLUDE)/$$header ] || { echo "Old kernels have no $$header." >&2; exit 1; }; done
