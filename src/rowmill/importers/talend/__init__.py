"""Jobs of Talend Open Studio, as jobs of rowmill's."""
