#!/busybox sh
# shellcheck shell=sh
# The emulated machine's first process. run.py puts the modules and `command` beside it.
export PATH=/usr/bin:/usr/sbin:/ LANG=C.UTF-8 HOME=/tmp
/busybox --install -s /
while read -r module; do insmod "/$module"; done < /modules
read -r tree < /tree_path
shared=trans=virtio,version=9p2000.L,msize=512000,cache=loose
mkdir /lower /upper /new
mount -t 9p -o "$shared" root /lower
mount -t tmpfs none /upper
mkdir /upper/files /upper/work
mount -t overlay -o lowerdir=/lower,upperdir=/upper/files,workdir=/upper/work none /new
mkdir -p /new/proc /new/sys /new/dev /new/tmp /new/var/tmp /new/etc
mount -t proc none /new/proc
mount -t sysfs none /new/sys
mount -t devtmpfs none /new/dev
mkdir -p /new/dev/shm /new/dev/pts /new/dev/mqueue
mount -t devpts none /new/dev/pts
for folder in dev/shm tmp var/tmp; do mount -t tmpfs none "/new/$folder"; done
mkdir -p "/new$tree"
mount -t 9p -o "$shared" tree "/new$tree"
ln -s /proc/self/fd /new/dev/fd
echo 'root:x:0:0::/tmp:/bin/sh' > /new/etc/passwd
ip link set lo up
for tool in gcc g++ clang; do cp /compile.sh "/new/usr/bin/$tool"; done
cp /command /new
exec switch_root /new /bin/sh /command
