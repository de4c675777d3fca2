<!-- The library's own pools are of one or two threads, so a long merge would hold up the rest. -->
<clickhouse>
  <timezone>UTC</timezone>
  <background_pool_size>16</background_pool_size>
  <background_common_pool_size>4</background_common_pool_size>
  <background_schedule_pool_size>8</background_schedule_pool_size>
  <!-- With this, every partition of a test is as hard to drop as one of over 50 GB. -->
  <max_partition_size_to_drop>1</max_partition_size_to_drop>
</clickhouse>
