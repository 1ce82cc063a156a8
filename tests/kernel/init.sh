#!/bin/bash
# The guest's first process. The kernel's command line gives it STATE: a folder of the host, and the only one that
# the guest can write to. It runs the script there, and leaves its status beside it.
echo "the guest is up"
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
ln -s /proc/self/fd /dev/fd
mkdir -p /dev/shm
mount -t tmpfs tmpfs /dev/shm
mount -t tmpfs tmpfs /run
mkdir /run/host
mount -t hostfs -o "$STATE" hostfs /run/host
ip link set lo up
hostname localhost

bash /run/host/script 2>&1 | cat
echo "${PIPESTATUS[0]}" >/run/host/status
echo o >/proc/sysrq-trigger
sleep 60
