image: localhost/busybox:1
