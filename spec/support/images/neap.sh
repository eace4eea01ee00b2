# shellcheck shell=bash disable=SC2034
# What deploy/Dockerfile makes of this checkout.

# shellcheck source=../sh/dockerfile.sh
source "$SUPPORT/sh/dockerfile.sh"
top=$SUPPORT/../..
mapfile -t inputs < <(find "$top"/{CMakeLists.txt,include,core,policies,deploy} -type f | sort)

build() { dockerfile "$1" "$top/deploy/Dockerfile" "$top"; }
