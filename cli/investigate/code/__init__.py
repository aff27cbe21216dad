"""The audit in a checkout: `blame`, `why --commit`, and the lines that `impact` lists."""
