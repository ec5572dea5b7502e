"""Lines and curves with errors in both variables: Deming, York and orthogonal distance regression."""
