"""What a flow is: steps, streams, expressions and the operations they compile to. No I/O."""
