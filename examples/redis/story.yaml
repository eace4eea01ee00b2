steps:
  - patch: { spec: { image: "redis:8" } }
    expect: { disrupted: [cache-1, cache-2, cache-0], primary: cache-1 }
  - fail: cache-1
    for: 30
    expect: { primary: cache-0 }
