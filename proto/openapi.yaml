openapiOptions:
  file:
    - file: heddle/v1/common.proto
      option:
        info:
          title: Heddle
          description: The API of an InfiniBand subnet manager.
          version: v1
