"""One reader for each way of writing a graph. Each fills a `GraphBuilder`."""
