"""Search: plan a query, have its terms described, match them in each service, fuse the scores."""
