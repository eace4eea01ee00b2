apiVersion: v2
name: shop
description: What charts hold that a policy made from one must get right.
version: 0.1.0
