"""The checks of `concattrk doctor`. Each yields findings, and changes nothing."""
